import { isSameMaintenance, readMaintenance, writeMaintenance } from '../../battle/maintenance-row.js'
import { quoted } from '../audit/report.js'
import { readKeys, revokeRows } from '../staff/keys.js'
import { addEntry } from '../staff/log-rows.js'
import { staffShardOf } from '../staff/tables.js'
import type { Finding, Recovery } from './step.js'

const ACTOR = 'lasthit recover'

/** No other store knows which revocations were lost, so no key is trusted. */
export async function* doubtfulKeys({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  const shard = staffShardOf(shards)
  const inUse = [...(await shard.use(readKeys)).values()].filter(({ revokedAt }) => revokedAt === null)
  if (inUse.length === 0) return
  const names = inUse.map(({ name }) => name)
  const list = names.map(quoted).join(', ')
  if (!behind.has(shard)) {
    // A restore of every shard on new servers looks like a copy.
    yield {
      what: `If shard 0 is from a backup, check that none of these staff keys was revoked since: ${list}.`,
    }
    return
  }
  const reason = 'Shard 0 went back in time, and may have forgotten a revocation.'
  const entry = { actor: ACTOR, role: null, action: ACTOR, path: '/v1/staff-keys', reason, code: null }
  yield {
    what: `${reason} These staff keys are revoked, so make them anew: ${list}.`,
    loss: { kind: 'staff-keys' },
    repair: () =>
      shard.transaction(async (db) => {
        await addEntry(db, { ...entry, details: { revoked: names }, outcome: 'done' })
        await revokeRows(db, names, ACTOR)
      }),
  }
}

/** A shard that went back may have forgotten that maintenance began, or that it ended. */
export async function* outdatedMaintenance({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  const sound = shards.all.find((shard) => !behind.has(shard))
  if (!sound) return
  const row = await sound.use(readMaintenance)
  for (const shard of behind) {
    if (isSameMaintenance(row, await shard.use(readMaintenance))) continue
    const [state, order] = row.since === null ? ['off', 'resume'] : ['on', 'pause']
    yield {
      what: `Maintenance is ${state}, which shard ${shard.index} forgot. For its open battles, repeat POST /v1/maintenance/${order}.`,
      repair: () => shard.use((db) => writeMaintenance(db, row)),
    }
  }
}
