import { Migrator } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { checkIdentity, OPEN_NOTICE, readIdentity } from '../mysql/identity.js'
import type { Shard } from '../mysql/shard.js'
import type { ShardOf } from '../mysql/shard-map.js'
import { type MysqlSettings, Shards } from '../mysql/shards.js'
import type { Db } from '../mysql/tables.js'
import { hasColumn } from './ddl.js'
import { MIGRATION_TABLE, MIGRATIONS } from './index.js'
import { shutOutOldNodes } from './old-nodes.js'

const MIGRATION_TIMEOUT_MS = 6 * 60 * 60 * 1000

/** Brings one shard's tables up to date, and returns the names of the migrations that it ran. */
export function migrateTables(shard: Shard): Promise<string[]> {
  return shard.use(async (db) => {
    const { error, results = [] } = await new Migrator({
      db,
      provider: { getMigrations: async () => MIGRATIONS },
      migrationTableName: MIGRATION_TABLE,
      migrationLockTableName: `${MIGRATION_TABLE}_lock`,
    }).migrateToLatest()
    if (error) throw error
    return results.map((result) => result.migrationName)
  }, MIGRATION_TIMEOUT_MS)
}

/** Migrates every shard and records in each what it owns. Returns a line about each. */
export async function migrateShards(settings: MysqlSettings, shardOf?: ShardOf): Promise<string[]> {
  const shards = new Shards(settings, shardOf, 'unchecked')
  try {
    await checkBeforeTouching(shards)
    await shutOutOldNodes(shards.all)
    const { count, fingerprint } = shards.map
    const lines: string[] = []
    for (const shard of shards.all) {
      const ran = await migrateTables(shard)
      const identity = await shard.use(async (db) => {
        const row = { id: 1, shard_index: shard.index, shard_count: count, fingerprint, notice: OPEN_NOTICE }
        await db.insertInto('lasthit_shard').values(row).onDuplicateKeyUpdate({ id: 1 }).execute()
        return db.selectFrom('lasthit_shard').selectAll().executeTakeFirstOrThrow()
      })
      checkIdentity(shard.name, identity, shard.index, shards.map)
      lines.push(`${shard.name}: ${ran.length > 0 ? `ran ${ran.join(', ')}` : 'up to date'}`)
    }
    return lines
  } finally {
    await shards.close()
  }
}

async function checkBeforeTouching(shards: Shards): Promise<void> {
  let blank: Shard | undefined
  let inUse = false
  for (const shard of shards.all) {
    if (await shard.use(mixesVersions)) {
      const why = 'holds an older version’s dump beside newer tables. Load it into an empty database.'
      throw new LasthitError('shard_mismatch', `${shard.name} ${why}`)
    }
    const identity = await shard.use(readIdentity)
    if (identity) checkIdentity(shard.name, identity, shard.index, shards.map)
    if (identity) inUse ||= await shard.use(holdsData)
    else blank = shard
  }
  if (blank && inUse) {
    const why =
      'is empty while other shards hold data, so its players would start from nothing. Is its URL right?'
    throw new LasthitError('shard_mismatch', `${blank.name} ${why}`)
  }
}

/** An older dump does not replace today's counter, which would then hide that the shard went back in time. */
async function mixesVersions(db: Db): Promise<boolean> {
  if (!(await hasColumn(db, 'lasthit_0_pulse', 'id'))) return false
  return (await hasColumn(db, 'lasthit_battles', 'sweep_at')) || hasColumn(db, 'lasthit_pulse', 'id')
}

async function holdsData(db: Db): Promise<boolean> {
  const battle = await db.selectFrom('lasthit_battles').select('id').limit(1).executeTakeFirst()
  const player = await db.selectFrom('lasthit_players').select('player_id').limit(1).executeTakeFirst()
  const guild = await db.selectFrom('lasthit_guilds').select('guild_id').limit(1).executeTakeFirst()
  const member = await db.selectFrom('lasthit_guild_pointers').select('player_id').limit(1).executeTakeFirst()
  return [battle, player, guild, member].some((row) => row !== undefined)
}
