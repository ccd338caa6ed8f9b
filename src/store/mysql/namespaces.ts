import { createHash, randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { within } from '../../runtime/deadline.js'
import type { Shard } from './shard.js'
import type { Db } from './tables.js'

const REFRESH_MS = 1000
const PATIENCE_MS = 250

/**
 * The name under which Redis keeps copies of what a shard holds. It is random and stored in the shard, so neither
 * another deployment nor a database that was created anew finds those copies.
 */
export class Namespaces {
  readonly #known = new Map<Shard, { name: string; readAt: number }>()

  /** It reads the name again now and then, to notice a database that is replaced under a running node. */
  async of(shard: Shard): Promise<string> {
    const known = this.#known.get(shard)
    if (!known) return this.#load(shard)
    if (performance.now() - known.readAt < REFRESH_MS) return known.name
    known.readAt = performance.now()
    // What Redis holds is still worth having while the shard is away.
    return within(PATIENCE_MS, this.#load(shard), () => new Error('no answer')).catch(() => known.name)
  }

  async #load(shard: Shard): Promise<string> {
    const name = await shard.use(readOrCreate)
    this.#known.set(shard, { name, readAt: performance.now() })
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
