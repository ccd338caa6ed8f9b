import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import { PULSE_MS } from '../../battle/log/outage-watch.js'
import { LasthitError } from '../../protocol/errors.js'
import { checkShard, notMigrated } from '../../store/mysql/identity.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import {
  isWhole,
  lossIn,
  markBehind,
  namespaceOf,
  type Pulse,
  readPlace,
  readPulse,
  seenRaisedTo,
} from '../../store/timeline/pulse-row.js'
import { SCAN_TIMEOUT_MS } from '../audit/report.js'

/** More than a shard can count, so that a counter set by the clock is beyond any that a node may remember. */
const BEATS_PER_MS = 100

const HALF_LOADED =
  'has loaded only part of a dump. Wait for the rest, or load it again. ' +
  'If the dump was not made from one snapshot, `UPDATE lasthit_z_pulse SET earlier_beat = 0` accepts it.'

/** Every shard's pulse, with `behind` as a node would find it. It writes nothing. */
export async function examineShards(shards: Shards): Promise<Map<Shard, Pulse>> {
  const read = async (shard: Shard): Promise<Pulse> => {
    const pulse = await shard.use(readPulse)
    if (!pulse) throw notMigrated(shard.name)
    return pulse
  }
  const { witnesses, map } = shards
  for (const shard of shards.all) {
    await shard.use((db) => checkShard(db, shard.name, shard.index, map))
    await witnesses.ask(shard.index, namespaceOf(await read(shard), await shard.use(readPlace)))
    // If it were opened now, its other tables would go back unnoticed.
    if (!(await shard.use(isWhole))) throw new LasthitError('unavailable', `${shard.name} ${HALF_LOADED}`)
  }
  const pulses = new Map<Shard, Pulse>()
  for (const shard of shards.all) {
    const pulse = await read(shard)
    pulses.set(shard, { ...pulse, behind: lossIn(pulse, witnesses.highestOf(shard.index)) })
  }
  return pulses
}

/** Returns once every running node has had a pulse refused. */
export async function closeShard(shard: Shard, { name }: Pulse, why: string): Promise<void> {
  await shard.use((db) => markBehind(db, name, why))
  await sleep(1.5 * PULSE_MS)
}

/** Has nodes leave behind the receipts and boards that Redis holds under the shard's name. */
export async function renameShard(shard: Shard): Promise<void> {
  await shard.use((db) => db.updateTable('lasthit_0_pulse').set({ name: newName() }).execute())
}

/** The time since its last pulse becomes an outage, so open battles get back what they could not use. */
export function reopenShard(shard: Shard, beats: readonly number[]): Promise<void> {
  return shard.transaction(async (db) => {
    const { pulse_at, now } = await db
      .selectFrom('lasthit_0_pulse')
      .select(['pulse_at', NOW_MS.as('now')])
      .executeTakeFirstOrThrow()
    if (pulse_at > 0 && pulse_at < now) {
      await db
        .insertInto('lasthit_outages')
        .values({ started_at: pulse_at, ended_at: now, cause: 'mysql' })
        .execute()
      await db.updateTable('lasthit_0_pulse').set({ outage_end: now }).execute()
    }
    await db
      .updateTable('lasthit_battles')
      .set({ due_at: now })
      .where('status', 'in', ['open', 'closing'])
      .where('due_at', '<', now)
      .execute()
    const beat = sql<number>`GREATEST(beat, ${now * BEATS_PER_MS})`
    await db
      .updateTable('lasthit_0_pulse')
      .set({ name: newName(), beat, former_beat: beat, behind: null, recovered_at: now, pulse_at: now })
      // It has also forgotten how far the other shards had come.
      .set({ seen: seenRaisedTo(beats) })
      .execute()
  }, SCAN_TIMEOUT_MS)
}

function newName(): string {
  return randomBytes(16).toString('hex')
}
