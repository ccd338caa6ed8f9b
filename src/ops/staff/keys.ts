import { createHash, randomBytes } from 'node:crypto'
import { LasthitError } from '../../protocol/errors.js'
import type { Role } from '../../protocol/roles.js'
import type { StaffKey } from '../../protocol/staff.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../../store/mysql/tables.js'

/** The prefix lets a leaked key be found, by the staff log and by secret scanners. */
export const STAFF_KEY = /lasthit_staff_[0-9a-f]{64}/

export function digestOf(key: string): string {
  return createHash('sha256').update(key).digest('hex')
}

export async function createKey(
  shard: Shard,
  { name, role }: { name: string; role: Role },
  by: string,
): Promise<StaffKey & { key: string }> {
  const key = `lasthit_staff_${randomBytes(32).toString('hex')}`
  const digest = digestOf(key)
  return shard.use(async (db) => {
    await db
      .insertInto('lasthit_staff_keys')
      .values({ digest, name, name_in_use: name, role, created_at: NOW_MS, created_by: by })
      .execute()
      .catch((error) => {
        if (!isDuplicate(error)) throw error
        throw new LasthitError('staff_key_exists', 'A key has this name. Revoke it, or take another name.')
      })
    const row = db.selectFrom('lasthit_staff_keys').selectAll().where('digest', '=', digest)
    return { ...describeKey(await row.executeTakeFirstOrThrow()), key }
  })
}

/** Revoking it again is harmless. */
export function revokeKey(shard: Shard, name: string, by: string): Promise<StaffKey> {
  return shard.use(async (db) => {
    await revokeRows(db, [name], by)
    const row = await db
      .selectFrom('lasthit_staff_keys')
      .selectAll()
      .where('name', '=', name)
      .where('revoked_at', 'is not', null)
      .orderBy('revoked_at', 'desc')
      .executeTakeFirst()
    if (!row) throw new LasthitError('staff_key_not_found', 'No staff key has this name.')
    // A shard that forgets the revocation is then known to have lost commits.
    await shard.timeline.secureOn(db)
    return describeKey(row)
  })
}

export async function revokeRows(db: Db, names: readonly string[], by: string): Promise<void> {
  await db
    .updateTable('lasthit_staff_keys')
    .set({ name_in_use: null, revoked_at: NOW_MS, revoked_by: by })
    .where('name_in_use', 'in', names)
    .execute()
}

/** All that were ever made, oldest first, by their digests. */
export async function readKeys(db: Db): Promise<Map<string, StaffKey>> {
  const rows = await db.selectFrom('lasthit_staff_keys').selectAll().orderBy('created_at').execute()
  return new Map(rows.map((row) => [row.digest, describeKey(row)]))
}

function describeKey(row: Tables['lasthit_staff_keys']): StaffKey {
  return {
    name: row.name,
    role: row.role,
    createdAt: new Date(row.created_at).toISOString(),
    createdBy: row.created_by,
    revokedAt: row.revoked_at === null ? null : new Date(row.revoked_at).toISOString(),
    revokedBy: row.revoked_by,
  }
}
