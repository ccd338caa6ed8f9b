import { type RawBuilder, sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import { LasthitError } from '../../../protocol/errors.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Db } from '../../../store/mysql/tables.js'
import { isUnknownXid } from './xid.js'

/** The branch of a change that gets prepared. Its connection ends up outside any branch, or closed. */
export class Branch {
  readonly #db: Db
  readonly #connection: PoolConnection
  readonly #xid: RawBuilder<unknown>
  #prepared = false

  constructor(db: Db, connection: PoolConnection, xid: RawBuilder<unknown>) {
    this.#db = db
    this.#connection = connection
    this.#xid = xid
  }

  /** Starts the branch for `work`, which must commit it, roll it back or throw. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    try {
      await sql`XA START ${this.#xid}`.execute(this.#db)
      return await work()
    } catch (error) {
      // Only the decision may end a prepared branch, and MariaDB lets no resolver at it until we hang up.
      if (this.#prepared) this.#connection.destroy()
      else await this.rollBack().catch(() => this.#connection.destroy())
      throw error
    }
  }

  async prepare(shard: Shard): Promise<void> {
    this.#prepared = true
    try {
      await sql`XA END ${this.#xid}`.execute(this.#db)
      await sql`XA PREPARE ${this.#xid}`.execute(this.#db)
    } catch (error) {
      // This runs inside the other branch, whose shard would get the blame.
      throw new LasthitError('unavailable', `${shard.name} is unavailable: ${(error as Error).message}`)
    }
  }

  async commit(): Promise<void> {
    await sql`XA COMMIT ${this.#xid}`.execute(this.#db).catch((error) => {
      // MySQL lets a resolver get there first.
      if (!isUnknownXid(error)) throw error
    })
  }

  async rollBack(): Promise<void> {
    await sql`XA END ${this.#xid}`.execute(this.#db)
    await sql`XA ROLLBACK ${this.#xid}`.execute(this.#db)
  }
}
