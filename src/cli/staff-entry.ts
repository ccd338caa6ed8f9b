import { reasonIn } from '../ops/staff/reason.js'
import { type Attempt, StaffLog } from '../ops/staff/staff-log.js'
import { staffShardOf } from '../ops/staff/tables.js'
import { LasthitError } from '../protocol/errors.js'
import { createLogger } from '../runtime/log.js'
import { Tasks } from '../runtime/tasks.js'
import type { Shards } from '../store/mysql/shards.js'

/**
 * Makes a command's change, with an entry in the staff log, or logs a refusal if there is no reason.
 * A command has no key, so `by` is taken on trust.
 */
export function withStaffEntry<T>(
  shards: Shards,
  { by, ...attempt }: Omit<Attempt, 'actor'> & { readonly by: string },
  change: (reason: string) => Promise<T>,
): Promise<T> {
  const log = createLogger('warn', process.stderr)
  const staffLog = new StaffLog(staffShardOf(shards), { tasks: new Tasks(log), log })
  const reason = reasonIn(undefined, attempt)
  return staffLog.around({ ...attempt, reason, actor: { name: by, role: null } }, () => {
    if (reason === null)
      throw new LasthitError('reason_required', 'Say why, with --reason. Nothing was changed.')
    return change(reason)
  })
}
