import { statusOf } from '../../protocol/error-codes.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Role } from '../../protocol/roles.js'
import { Bucket } from '../../runtime/bucket.js'
import type { Logger } from '../../runtime/log.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { KeySettings } from './key-holders.js'
import { STAFF_KEY } from './keys.js'
import { addEntry, type Ending, endEntry, type NewEntry } from './log-rows.js'

const MAX_TEXT_CHARS = 1000
/** For requests with no valid key, on each node: this many entries at once, and then one a minute. */
export const STRANGER_BURST = 20
const REFUSALS = ['unauthorized', 'forbidden', 'reason_required']

export interface Attempt {
  readonly actor: { readonly name: string; readonly role: Role | null } | undefined
  readonly action: string
  readonly path: string
  readonly reason?: string | null
  readonly details?: Record<string, unknown>
}

/** Writes the staff log. */
export class StaffLog {
  readonly #shard: Shard
  readonly #tasks: Tasks
  readonly #log: Logger
  readonly #secrets: readonly (string | RegExp)[]
  /** One for all unknown keys, and one for the name of each revoked key, so that neither hides the other. */
  readonly #strangers = new Map<string | undefined, { readonly bucket: Bucket; leftOut: number }>()

  constructor(shard: Shard, { settings, tasks, log }: { settings?: KeySettings; tasks: Tasks; log: Logger }) {
    this.#shard = shard
    this.#tasks = tasks
    this.#log = log
    const configured = [settings?.apiKey, settings?.readOnlyApiKey].filter((key) => key !== undefined)
    this.#secrets = [new RegExp(STAFF_KEY, 'g'), ...configured]
  }

  /** The entry is committed first, so there is no change without one. A node that dies leaves it `unknown`. */
  async around<T>(attempt: Attempt, change: () => Promise<T>): Promise<T> {
    const entry = await this.#add(attempt, { outcome: 'unknown', code: null })
    const end = (ending: Ending): Promise<void> =>
      this.#try(this.#shard.use((db) => endEntry(db, entry, ending)))
    try {
      const result = await change()
      await end({ outcome: 'done', code: null })
      return result
    } catch (error) {
      await end(endingOf(error))
      throw error
    }
  }

  /** For a request that never reached its handler. It is refused whether or not this can be stored. */
  refusal(attempt: Attempt, error: unknown): Promise<void> {
    return this.#try(this.#add(attempt, endingOf(error)))
  }

  /** Anybody can cause these, so they are rationed. An entry counts those that were left out before it. */
  async stranger(attempt: Attempt, error: unknown): Promise<void> {
    const name = attempt.actor?.name
    const ration = this.#strangers.get(name) ?? { bucket: new Bucket(1 / 60, STRANGER_BURST), leftOut: 0 }
    this.#strangers.set(name, ration)
    const { bucket, leftOut } = ration
    const isKept = bucket.take()
    ration.leftOut = isKept ? 0 : leftOut + 1
    if (isKept) await this.refusal({ ...attempt, details: leftOut ? { leftOut } : undefined }, error)
  }

  #add({ actor, action, path, reason, details }: Attempt, ending: Ending): Promise<number> {
    const entry: NewEntry = {
      actor: actor?.name ?? null,
      role: actor?.role ?? null,
      action,
      path: this.#clean(path),
      reason: reason ? this.#clean(reason) : null,
      details: details
        ? JSON.parse(JSON.stringify(details), (_, one) => (typeof one === 'string' ? this.#clean(one) : one))
        : null,
      ...ending,
    }
    // The node's own log outlives a restore of the shard.
    this.#log.info({ actor: entry.actor, action, path: entry.path, code: entry.code }, 'a staff log entry')
    return this.#shard.use((db) => addEntry(db, entry))
  }

  /** People paste keys into the wrong field. */
  #clean(text: string): string {
    const hidden = this.#secrets.reduce<string>((rest, secret) => rest.replaceAll(secret, '[key]'), text)
    return hidden.slice(0, MAX_TEXT_CHARS).toWellFormed()
  }

  async #try(write: Promise<unknown>): Promise<void> {
    await write.catch((error) => this.#tasks.report('the staff log', error))
  }
}

function endingOf(error: unknown): Ending {
  const code = error instanceof LasthitError ? error.code : 'internal'
  if (REFUSALS.includes(code)) return { outcome: 'refused', code }
  return { outcome: statusOf(code) < 500 ? 'failed' : 'unknown', code }
}
