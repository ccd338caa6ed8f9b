import type { Actor, StaffKey } from '../../protocol/staff.js'
import type { Settings } from '../../runtime/settings.js'
import { sharedRuns } from '../../runtime/shared-runs.js'
import type { Shard } from '../../store/mysql/shard.js'
import { digestOf, readKeys, STAFF_KEY } from './keys.js'

export type KeySettings = Pick<Settings, 'apiKey' | 'readOnlyApiKey'>

/** Tells whose a key is. Only digests are compared, so the time that it takes gives no key away. */
export class KeyHolders {
  readonly #configured = new Map<string, Actor>()
  readonly #readStaff: () => Promise<void>
  #staff = new Map<string, StaffKey>()

  constructor(shard: Shard, { apiKey, readOnlyApiKey }: KeySettings) {
    this.#configured.set(digestOf(apiKey), { name: 'LASTHIT_API_KEY', role: 'admin', staff: false })
    if (readOnlyApiKey) {
      const reader = { name: 'LASTHIT_READ_ONLY_API_KEY', role: 'support', staff: false } as const
      this.#configured.set(digestOf(readOnlyApiKey), reader)
    }
    // Nothing is cached, so a revocation holds at once. Requests share reads, so a flood takes one connection.
    this.#readStaff = sharedRuns(async () => {
      this.#staff = await shard.use(async (db) => {
        await shard.timeline.checkAgain(db)
        return readKeys(db)
      })
    })
  }

  /** Only a staff key needs the shard, and fails as `unavailable` without it. */
  async find(key: string): Promise<{ actor: Actor; revoked: boolean } | undefined> {
    const digest = digestOf(key)
    const actor = this.#configured.get(digest)
    if (actor) return { actor, revoked: false }
    if (!STAFF_KEY.test(key)) return undefined
    await this.#readStaff()
    const found = this.#staff.get(digest)
    return found && { actor: { name: found.name, role: found.role, staff: true }, revoked: !!found.revokedAt }
  }
}
