import { sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import pLimit from 'p-limit'
import { LasthitError } from '../../protocol/errors.js'
import { within } from '../../runtime/deadline.js'
import { Timeline } from '../timeline/timeline.js'
import { Witnesses } from '../timeline/witnesses.js'
import { RowBusy, retryWhileBusy } from './busy-rows.js'
import {
  denialOf,
  errnoOf,
  isConflict,
  isLockTimeout,
  isOutage,
  isOutOfSpace,
  isUnavailable,
} from './errors.js'
import { run } from './plain-sql.js'
import { ConnectionPool, MAX_WAITING } from './pool.js'
import { openSession } from './session.js'
import type { Db } from './tables.js'
import { parseMysqlUrl, type TlsSettings } from './url.js'

/** Transactions can wait on locks, so they never get the connections that the log needs. */
export const TRANSACTIONS = 8
const TIMEOUT_MS = 4000
export const TRANSACTION_MS = 2 * TIMEOUT_MS
/** Longer than the waits between tries at a write. */
const FULL_MS = 5000
const TRANSACTION_TRIES = 4
/** Well over the time for which a frozen node keeps its locks. */
const BUSY_MS = 12_000
const BARRIER_SLOTS = 64

export type Work<T> = (db: Db, connection: PoolConnection) => Promise<T>

export interface ShardOptions {
  readonly url: string
  readonly index: number
  readonly witnesses?: Witnesses
  readonly tls?: TlsSettings
  /** For a command that only reports, and so may use a replica: `read` writes nothing. */
  readonly readOnly?: boolean
  /** Runs on every new connection, because an address can come to point at another server. */
  readonly check?: (db: Db, shard: Shard) => Promise<void>
}

/** One MySQL database. When it can't be reached or takes too long, calls fail with the code `unavailable`. */
export class Shard {
  readonly index: number
  /** For messages; it holds no credentials. */
  readonly name: string
  readonly timeline: Timeline
  readonly #pool: ConnectionPool
  readonly #readOnly: boolean
  readonly #check: ShardOptions['check']
  readonly #sessions = new WeakMap<PoolConnection, Db>()
  readonly #transactions = pLimit(TRANSACTIONS)
  /** Why the latest try to get a connection failed, if it did. */
  #outage: LasthitError | null = null
  #full: { readonly at: number; readonly error: LasthitError } | null = null

  constructor({ url, index, tls, readOnly = false, witnesses, check }: ShardOptions) {
    this.#pool = new ConnectionPool(parseMysqlUrl(url, tls), TIMEOUT_MS)
    const { host, pathname } = new URL(url)
    this.index = index
    this.name = `MySQL shard ${index} (${host}${pathname})`
    this.#readOnly = readOnly
    this.#check = check
    this.timeline = new Timeline(this, witnesses ?? new Witnesses(index + 1))
  }

  /** Why a write lately failed for lack of space, if one did. A full disk still lets rows change in place. */
  get full(): LasthitError | undefined {
    return this.#full && performance.now() - this.#full.at < FULL_MS ? this.#full.error : undefined
  }

  /** Runs `work` on one connection, each statement committing by itself. */
  use<T>(work: Work<T>, timeoutMs = TIMEOUT_MS): Promise<T> {
    return this.#use(work, timeoutMs)
  }

  async #use<T>(work: Work<T>, timeoutMs: number, onLate?: (connection: PoolConnection) => void): Promise<T> {
    this.timeline.refuseIfClosed()
    const connection = await this.#acquire()
    const start = async (): Promise<T> => work(await this.#sessionOf(connection), connection)
    try {
      const result = await within(timeoutMs, start(), () => {
        onLate?.(connection)
        return this.#unavailable(`no answer in ${timeoutMs} ms`)
      })
      connection.release()
      return result
    } catch (error) {
      // A conflict counts too, as a frozen node's locks outlast the wait for them.
      const failure = isOutage(error) || isConflict(error) ? this.#unavailable(error) : error
      if (isOutOfSpace(error) && !isUnavailable(error))
        this.#full = { at: performance.now(), error: this.#unavailable(error) }
      // A statement may still be running, or the address may have moved on to a new primary.
      const isLost = isUnavailable(failure) && !isConflict(failure) && !(failure instanceof RowBusy)
      if (isLost) this.#pool.abandon(connection)
      else connection.release()
      throw failure
    }
  }

  /**
   * Reads rows that someone will act on. InnoDB can show a commit before it is on disk, so a write follows the
   * read: its flush covers every commit before it. Both use one connection, which no crash lets through.
   */
  read<T>(work: Work<T>, timeoutMs?: number): Promise<T> {
    return this.use(this.#withFlush(work), timeoutMs)
  }

  /** A `read` that may go through whole tables. When its time is up, it is ended on the server too. */
  scan<T>(work: Work<T>): Promise<T> {
    return this.#use(this.#withFlush(work), TIMEOUT_MS, this.#kill)
  }

  #withFlush<T>(work: Work<T>): Work<T> {
    return async (db, connection) => {
      const found = await work(db, connection)
      const isEmpty = found === undefined || (Array.isArray(found) && found.length === 0)
      if (!isEmpty && !this.#readOnly) await bump(db, 0)
      return found
    }
  }

  /**
   * Runs `work` in a transaction, and again after a conflict or `RowBusy`. If it fails as `unavailable`, it may have
   * committed. With `limitMs` it is in a hurry: it leaves `RowBusy` to the caller, waits for a lock only once, and
   * frees its own locks when the time is up.
   */
  transaction<T>(work: Work<T>, limitMs?: number): Promise<T> {
    return retryWhileBusy(limitMs ? 0 : BUSY_MS, () => this.#transact(work, limitMs))
  }

  async #transact<T>(work: Work<T>, limitMs?: number): Promise<T> {
    if (this.#transactions.pendingCount >= MAX_WAITING) throw this.#unavailable('too many transactions wait')
    const attempt: Work<T> = async (db, connection) => {
      await this.timeline.begin(db)
      try {
        const result = await work(db, connection)
        await run(db, 'COMMIT')
        return result
      } catch (error) {
        await run(db, 'ROLLBACK').catch(() => connection.destroy())
        throw error
      }
    }
    for (let tries = 1; ; tries++) {
      const knownOutage = this.#outage
      try {
        return await this.#transactions(() => {
          // Those in line share a failure, or each would wait out a time-out of its own, a few at a time.
          if (this.#outage && this.#outage !== knownOutage) throw this.#outage
          return limitMs ? this.#use(attempt, limitMs, this.#kill) : this.#use(attempt, TRANSACTION_MS)
        })
      } catch (error) {
        if (!isConflict(error) || tries === TRANSACTION_TRIES || (limitMs && isLockTimeout(error)))
          throw error
      }
    }
  }

  async ping(): Promise<void> {
    await this.use((db) => sql`SELECT 1`.execute(db))
  }

  close(): Promise<void> {
    return this.#pool.close()
  }

  /** Hanging up is not enough: the server runs the statement to its end, and keeps the locks until then. */
  readonly #kill = ({ threadId }: PoolConnection): void => {
    // It fails if the server has seen the hang-up first, or is away.
    this.use((db) => sql`KILL ${threadId}`.execute(db)).catch(() => {})
  }

  #acquire(): Promise<PoolConnection> {
    return new Promise((resolve, reject) => {
      let late = false
      const fail = (cause: unknown): void => {
        this.#outage = this.#unavailable(cause)
        reject(this.#outage)
      }
      const timer = setTimeout(() => {
        late = true
        fail(`no connection in ${TIMEOUT_MS} ms`)
      }, TIMEOUT_MS)
      this.#pool
        .take()
        .finally(() => clearTimeout(timer))
        .then(
          (connection) => {
            this.#outage = null
            if (late) connection.release()
            else resolve(connection)
          },
          (error) => {
            const denial = denialOf(error)
            if (denial) reject(new LasthitError('store_denied', `${this.name}: ${denial}`))
            else fail(error)
          },
        )
    })
  }

  async #sessionOf(connection: PoolConnection): Promise<Db> {
    const known = this.#sessions.get(connection)
    if (known && this.timeline.refusal) await this.timeline.check(known)
    if (known) return known
    const db = await openSession(connection)
    await this.#check?.(db, this)
    this.#sessions.set(connection, db)
    return db
  }

  /** Keeps the errno, for callers that try again after a conflict. */
  #unavailable(cause: unknown): LasthitError {
    // It came from another shard, which `work` used.
    if (isUnavailable(cause)) return cause
    const why = cause instanceof Error ? cause.message || (cause as NodeJS.ErrnoException).code : cause
    const error = new LasthitError('unavailable', `${this.name} is unavailable: ${why}`)
    return Object.assign(error, { errno: errnoOf(cause) })
  }
}

/** A write that always changes a row, so that its commit has to flush the redo log. */
export function barrier(db: Db): Promise<void> {
  // In a transaction the row stays locked, for seconds if this node freezes, so `read` has rows of its own.
  return bump(db, BARRIER_SLOTS)
}

async function bump(db: Db, firstSlot: number): Promise<void> {
  const slot = firstSlot + Math.floor(Math.random() * BARRIER_SLOTS)
  await sql`INSERT INTO lasthit_barrier VALUES (${slot}, 1) ON DUPLICATE KEY UPDATE writes = writes + 1`.execute(
    db,
  )
}
