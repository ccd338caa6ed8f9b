import { createHash, randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from './shard.js'
import type { Db } from './tables.js'

const REFRESH_MS = 1000

/**
 * The name under which Redis keeps copies of what a shard holds. It is random and stored in the shard, so neither
 * another deployment nor a database that was created anew finds those copies.
 */
export class Namespaces {
  readonly #known = new Map<Shard, string>()

  /** Notices a database that is replaced under a running node. */
  watch(shards: readonly Shard[], tasks: Tasks): void {
    for (const shard of shards) tasks.every('reading the namespace', REFRESH_MS, () => this.#load(shard))
  }

  async of(shard: Shard): Promise<string> {
    return this.#known.get(shard) ?? this.#load(shard)
  }

  async #load(shard: Shard): Promise<string> {
    const name = await shard.use(readOrCreate)
    this.#known.set(shard, name)
    return name
  }
}

async function readOrCreate(db: Db): Promise<string> {
  // With the database's own name, since a dump that is loaded beside its original has the same row.
  const query = db.selectFrom('lasthit_namespace').select(sql<string>`CONCAT(name, DATABASE())`.as('name'))
  let row = await query.executeTakeFirst()
  if (!row) {
    const name = randomBytes(16).toString('hex')
    await db.insertInto('lasthit_namespace').values({ id: 1, name }).onDuplicateKeyUpdate({ id: 1 }).execute()
    row = await query.executeTakeFirstOrThrow()
  }
  return createHash('sha256').update(row.name).digest('hex').slice(0, 16)
}
