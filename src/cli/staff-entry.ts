import { type Attempt, StaffLog } from '../ops/staff/staff-log.js'
import { staffShardOf } from '../ops/staff/tables.js'
import { createLogger } from '../runtime/log.js'
import { Tasks } from '../runtime/tasks.js'
import type { Shards } from '../store/mysql/shards.js'

/** Makes a command's change, with an entry in the staff log. A command has no key, so `by` is taken on trust. */
export function withStaffEntry<T>(
  shards: Shards,
  { by, ...attempt }: Omit<Attempt, 'actor'> & { readonly by: string },
  change: () => Promise<T>,
): Promise<T> {
  const log = createLogger('warn', process.stderr)
  const staffLog = new StaffLog(staffShardOf(shards), { tasks: new Tasks(log), log })
  return staffLog.around({ ...attempt, actor: { name: by, role: null } }, change)
}
