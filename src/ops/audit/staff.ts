import type { Shards } from '../../store/mysql/shards.js'
import { describeMaintenance } from '../orders/maintenance-state.js'
import { readKeys } from '../staff/keys.js'
import { staffShardOf } from '../staff/tables.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

/** A key's entry is written before the key, so one without an entry was put there or changed by hand. */
export async function auditStaff(shards: Shards, report: AuditReport): Promise<void> {
  const shard = staffShardOf(shards)
  const keys = await shard.use(readKeys)
  const creations = await shard.use(
    (db) =>
      db
        .selectFrom('lasthit_staff_log')
        .select('details')
        .where('action', '=', 'POST /v1/staff-keys')
        .where('outcome', 'in', ['done', 'unknown'])
        .execute(),
    SCAN_TIMEOUT_MS,
  )
  const logged = new Set(creations.map(({ details }) => details))
  for (const { name, role, createdBy, revokedAt } of keys.values()) {
    // A command, such as `lasthit dev`, makes its key without the API.
    if (createdBy.startsWith('lasthit ')) continue
    if (revokedAt === null && !logged.has(JSON.stringify({ name, role })))
      report.breaches.push(
        `staff key ${quoted(name)} has the role ${role}, which the staff log never gave it`,
      )
  }
  if ((await describeMaintenance(shards)).partial)
    report.notes.push('the shards differ about maintenance: repeat the last pause or resume')
}
