import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { barrier, type Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import { PATIENT_MS } from './raw.js'
import type { Owners } from './tables.js'

/** Long enough for the server to notice that an earlier run was killed. */
const LOCK_WAIT_SECONDS = 2

/** A move under way, and how far it has come. */
export interface Move {
  readonly id: string
  readonly from: number
  readonly to: number
  readonly owners: Owners
  /** How many rows of each table move, for showing progress. */
  readonly moving: Readonly<Record<string, number>>
  /** From `removing` on, the added shards hold the only copy, and there is no way back. */
  readonly phase: 'closing' | 'copying' | 'removing' | 'opening'
  /** The tables that this phase is done with. */
  readonly done: readonly string[]
}

export async function readMove(db: Db): Promise<Move | undefined> {
  const row = await db.selectFrom('lasthit_reshard').select('move').executeTakeFirst()
  return row && JSON.parse(row.move)
}

/** Keeps the move on shard 0. It writes on the connection that holds the lock, so a run that lost it stops. */
export class Journal {
  readonly #db: Db

  private constructor(db: Db) {
    this.#db = db
  }

  /** Runs `work` as this deployment's only reshard, with the move that an earlier run left. */
  static hold<T>(shard: Shard, work: (journal: Journal, move: Move | undefined) => Promise<T>): Promise<T> {
    return shard.use(async (db) => {
      await sql`SET SESSION wait_timeout = ${PATIENT_MS / 1000}`.execute(db)
      const lock = sql`CONCAT('lasthit-reshard:', LEFT(SHA2(DATABASE(), 256), 32))`
      const { rows } = await sql<{ won: number; holder: number }>`
        SELECT GET_LOCK(${lock}, ${LOCK_WAIT_SECONDS}) AS won, IS_USED_LOCK(${lock}) AS holder`.execute(db)
      if (!rows[0]?.won) {
        const remedy = `If its machine is gone, run KILL ${rows[0]?.holder} on ${shard.name}.`
        throw new LasthitError('reshard_running', `Another reshard is running. ${remedy}`)
      }
      const move = await readMove(db)
      if (move) await barrier(db)
      return work(new Journal(db), move)
    }, PATIENT_MS)
  }

  async save(move: Move): Promise<Move> {
    await this.#db
      .replaceInto('lasthit_reshard')
      .values({ slot: 1, move: JSON.stringify(move) })
      .execute()
    return move
  }

  async clear(): Promise<void> {
    await this.#db.deleteFrom('lasthit_reshard').execute()
  }
}
