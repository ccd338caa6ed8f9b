import type { Generated } from 'kysely'
import type { Role } from '../../protocol/roles.js'
import type { StaffEntry } from '../../protocol/staff.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'

declare module '../../store/mysql/tables.js' {
  interface Tables {
    lasthit_staff_keys: {
      /** SHA-256 of the key. A key is 256 random bits, so a slow hash would add nothing. */
      digest: string
      name: string
      /** The name again, until the key is revoked. It is unique. */
      name_in_use: string | null
      role: Role
      created_at: number
      created_by: string
      revoked_at: number | null
      revoked_by: string | null
    }
    /** Rows are only added, and `outcome` and `code` are filled in once. */
    lasthit_staff_log: {
      entry: Generated<number>
      logged_at: number
      actor: string | null
      role: Role | null
      action: string
      path: string
      details: string | null
      reason: string | null
      outcome: StaffEntry['outcome']
      code: string | null
    }
  }
}

/** The first, which adding a shard does not change. */
export function staffShardOf(shards: Shards): Shard {
  return shards.all[0] as Shard
}
