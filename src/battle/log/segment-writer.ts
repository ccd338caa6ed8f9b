import type { ResultSetHeader } from 'mysql2'
import { LasthitError } from '../../protocol/errors.js'
import type { Metrics } from '../../runtime/metrics.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import { TRUST_MS } from '../../store/timeline/timeline.js'
import { checkLogEnds } from './log-ends.js'

/** With escapes and UTF-8 this stays under the smallest default `max_allowed_packet`, 16 MB. */
const MAX_STATEMENT_CHARS = 2 * 1024 * 1024
const MAX_STATEMENTS = 4

// Plain SQL, as this is the one statement that runs for every hit. A taken position is skipped, or one contended
// battle would fail all the others.
const APPEND =
  'insert into `lasthit_segments` (battle_id, position, body) values ? on duplicate key update position = position'

interface Row {
  readonly battleId: string
  readonly position: number
  readonly body: string
  readonly foldedAt: number
  readonly resolve: (committed: boolean) => void
  readonly reject: (error: unknown) => void
}

/**
 * Appends segments to the logs on one shard. Those of different battles share a statement, which commits by
 * itself, so a frozen node holds no lock.
 */
export class SegmentWriter {
  readonly #shard: Shard
  readonly #metrics: Metrics
  readonly #waiting: Row[] = []
  #running = 0

  constructor(shard: Shard, metrics: Metrics) {
    this.#shard = shard
    this.#metrics = metrics
  }

  /**
   * True means that this very segment is durable. After false or a throw, only reading the log tells. `foldedAt`
   * is when the caller took in the segment before, by `performance.now()`.
   */
  append(battleId: string, position: number, body: string, foldedAt = performance.now()): Promise<boolean> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ battleId, position, body, foldedAt, resolve, reject }) === 1)
        process.nextTick(() => this.#drain())
    })
  }

  #drain(): void {
    while (this.#waiting.length > 0 && this.#running < MAX_STATEMENTS) {
      let chars = 0
      const over = this.#waiting.findIndex((row) => {
        chars += row.body.length
        return chars > MAX_STATEMENT_CHARS
      })
      void this.#commit(this.#waiting.splice(0, over === -1 ? this.#waiting.length : Math.max(1, over)))
    }
  }

  async #commit(rows: Row[]): Promise<void> {
    this.#running++
    // In one order on every node, or two statements could deadlock.
    rows.sort((a, b) => (a.battleId < b.battleId ? -1 : 1))
    const values = rows.map(({ battleId, position, body }) => [battleId, position, body])
    const stopTimer = this.#metrics.commitSeconds.startTimer({ shard: this.#shard.index })
    try {
      const { affectedRows } = await this.#shard.use(async (db, connection) => {
        await this.#refuseHoles(db, rows)
        // The driver's own promises take a stack trace for every statement.
        return new Promise<ResultSetHeader>((resolve, reject) =>
          connection.query<ResultSetHeader>(APPEND, [values], (error, result) =>
            error ? reject(error) : resolve(result),
          ),
        )
      })
      stopTimer()
      for (const row of rows) row.resolve(affectedRows === rows.length)
    } catch (error) {
      for (const row of rows) row.reject(error)
    }
    this.#running--
    this.#drain()
  }

  /** A busy battle costs nothing here: its last segment was there a moment ago. */
  async #refuseHoles(db: Db, rows: readonly Row[]): Promise<void> {
    const { timeline, name } = this.#shard
    await timeline.checkAgain(db)
    if (rows.some(({ foldedAt }) => foldedAt < timeline.resetAt))
      throw new LasthitError('unavailable', `${name} has been recovered since the battle was loaded.`)
    const trustedFrom = Math.max(timeline.movedAt, performance.now() - TRUST_MS)
    const doubted = rows.filter(({ foldedAt }) => foldedAt < trustedFrom)
    const ends = doubted.map(({ battleId, position }) => ({ battleId, position: position - 1 }))
    if (ends.length > 0) await checkLogEnds(db, this.#shard, ends)
  }
}
