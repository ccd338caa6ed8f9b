import { isSameMaintenance, readMaintenance } from '../../battle/maintenance-row.js'
import { LasthitError } from '../../protocol/errors.js'
import type { MaintenanceState } from '../../protocol/maintenance.js'
import type { Shards } from '../../store/mysql/shards.js'
import { UnreachableShards } from '../unreachable-shards.js'

/** Maintenance is on while any shard has it. */
export async function describeMaintenance(shards: Shards): Promise<MaintenanceState> {
  const unreachable = new UnreachableShards()
  const answers = await Promise.all(
    shards.all.map((shard) => unreachable.around(shard, () => shard.use(readMaintenance))),
  )
  const rows = answers.filter((row) => row !== undefined)
  const shown = rows.find(({ since }) => since !== null) ?? rows[0]
  if (!shown) throw new LasthitError('unavailable', 'No MySQL shard answers.')
  const isoOf = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString())
  return {
    active: shown.since !== null,
    message: shown.message,
    since: isoOf(shown.since),
    startsBefore: isoOf(shown.starts_before),
    partial: rows.some((row) => !isSameMaintenance(row, shown)),
    unavailableShards: unreachable.list,
  }
}
