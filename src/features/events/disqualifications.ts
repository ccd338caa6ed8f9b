import { z } from 'zod'
import { readBattle } from '../../battle/battle-rows.js'
import { reasonSchema } from '../../ledger/entries.js'
import { LasthitError } from '../../protocol/errors.js'
import { idSchema } from '../../protocol/values.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import { readGuild } from '../guilds/guilds.js'
import { hasDepartures } from '../guilds/roster-history.js'
import { isoOf, lockUnpaid, noteChange, readEvent } from './event-rows.js'
import { EVENT_JOBS } from './job-kinds.js'
import type { EventParts } from './parts.js'
import type { SubjectKind } from './tables.js'

/** Each one adds to the cost of reading a live board. */
const MAX_DISQUALIFICATIONS = 5000
const KINDS = ['player', 'guild', 'battle'] as const satisfies SubjectKind[]

export const rulingSchema = z
  .strictObject({
    player: idSchema.optional(),
    guild: idSchema.optional(),
    battle: idSchema.optional(),
    reason: reasonSchema.min(1),
  })
  .refine(
    (ruling) => KINDS.filter((kind) => ruling[kind] !== undefined).length === 1,
    'Name one player, guild or battle.',
  )
type Ruling = z.infer<typeof rulingSchema>

export const disqualificationSchema = z.object({
  kind: z.enum(KINDS),
  id: z.string(),
  reason: z.string(),
  disqualifiedAt: z.iso.datetime(),
  restoredReason: z.string().nullable(),
  restoredAt: z.iso.datetime().nullable(),
})

/** Who and what is disqualified now. */
export type Disqualified = Record<SubjectKind, ReadonlySet<string>>

export async function readDisqualified(shard: Shard, event: string): Promise<Disqualified> {
  const rows = await shard.use((db) =>
    db
      .selectFrom('lasthit_event_disqualifications')
      .select(['kind', 'id'])
      .where('event_id', '=', event)
      .where('restored_at', 'is', null)
      .execute(),
  )
  const idsOf = (kind: SubjectKind): Set<string> =>
    new Set(rows.filter((row) => row.kind === kind).map((row) => row.id))
  return { player: idsOf('player'), guild: idsOf('guild'), battle: idsOf('battle') }
}

/** Oldest first, with those that were lifted. */
export async function listDisqualifications(
  shards: Shards,
  event: string,
): Promise<z.infer<typeof disqualificationSchema>[]> {
  await readEvent(shards, event)
  const rows = await shards
    .of(event)
    .read((db) =>
      db
        .selectFrom('lasthit_event_disqualifications')
        .selectAll()
        .where('event_id', '=', event)
        .orderBy('disqualified_at')
        .execute(),
    )
  return rows.map((row) => ({
    kind: row.kind,
    id: row.id,
    reason: row.reason,
    disqualifiedAt: isoOf(row.disqualified_at),
    restoredReason: row.restored_reason,
    restoredAt: isoOf(row.restored_at),
  }))
}

/** Returns false if it was so already. */
export async function applyRuling(
  { shards, queue, log }: EventParts,
  event: string,
  action: 'disqualify' | 'restore',
  ruling: Ruling,
): Promise<boolean> {
  const kind = KINDS.find((one) => ruling[one] !== undefined) as SubjectKind
  const subject = { event_id: event, kind, id: ruling[kind] as string }
  const { reason } = ruling
  if (action === 'disqualify') await checkExists(shards, subject)
  const shard = shards.of(event)
  const changed = await shard.transaction(async (db) => {
    await lockUnpaid(db, event)
    const row = await db
      .selectFrom('lasthit_event_disqualifications')
      .select('restored_at')
      .where((eb) => eb.and(subject))
      .executeTakeFirst()
    if ((row?.restored_at === null) === (action === 'disqualify')) return false
    if (!row) await checkRoom(db, event)
    const values =
      action === 'disqualify'
        ? { reason, disqualified_at: NOW_MS, restored_reason: null, restored_at: null }
        : { restored_reason: reason, restored_at: NOW_MS }
    await db
      .insertInto('lasthit_event_disqualifications')
      .values({ ...subject, reason, disqualified_at: NOW_MS })
      .onDuplicateKeyUpdate(values)
      .execute()
    await noteChange(db, event)
    return true
  })
  if (changed) log.info({ event, action, ...ruling }, 'event ruling')
  queue.wake(shard, [EVENT_JOBS.close])
  return changed
}

/** So that a slip of the keyboard is not taken for done. Any ID may be a player's, and a deleted guild may still have a rank. */
async function checkExists(
  shards: Shards,
  { event_id, kind, id }: { event_id: string; kind: SubjectKind; id: string },
): Promise<void> {
  if (kind === 'guild' && !(await hasDepartures(shards, id))) await readGuild(shards, id)
  if (kind === 'battle' && (await readBattle(shards.of(id), id)).definition.event !== event_id)
    throw new LasthitError('battle_not_found', `Battle ${JSON.stringify(id)} is not one of this event’s.`)
}

async function checkRoom(db: Db, event: string): Promise<void> {
  const { count } = await db
    .selectFrom('lasthit_event_disqualifications')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('event_id', '=', event)
    .executeTakeFirstOrThrow()
  if (count >= MAX_DISQUALIFICATIONS)
    throw new LasthitError('too_many_disqualifications', `An event holds ${MAX_DISQUALIFICATIONS}.`)
}
