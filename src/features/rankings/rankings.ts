import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { within } from '../../runtime/deadline.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Mutex } from '../../store/redis/mutex.js'
import type { Board, Boards, Slice, Span } from './boards.js'
import { countRanked, scanTotals, timeOf } from './totals.js'

const SCAN_PAGE = 500
const SCAN_TIMEOUT_MS = 60_000
const SCAN_LOCK_MS = 10_000
const RIVAL_POLL_MS = 100
/** A board that MySQL can't make whole is scanned again only after this many times as long as the scan took. */
const REST_PER_SCAN = 10
/** How long a reader waits for a board that it could show as it is, and for one that it could not. */
const CHECK_WAIT_MS = 250
const REBUILD_WAIT_MS = 5000

export const rankingSchema = z.object({
  size: z.int().describe('How many have a rank.'),
  ranks: z.array(z.object({ rank: z.int(), id: z.string(), total: z.int(), reachedAt: z.iso.datetime() })),
  final: z.boolean().optional().describe('Of a defined event: whether its ranks can no longer change.'),
})
export type Ranking = z.infer<typeof rankingSchema>

export function rankingOf(size: number, rows: Slice['rows']): Ranking {
  return {
    size,
    ranks: rows.map(({ arrival, ...row }) => ({ ...row, reachedAt: timeOf(arrival).toISOString() })),
  }
}

export interface RankingsParts {
  readonly shards: Shards
  readonly boards: Boards
  readonly mutex: Mutex
  readonly tasks: Tasks
}

/** Reads events' rankings from Redis, and mends from MySQL the boards that turn out to lack something. */
export class Rankings {
  readonly #parts: RankingsParts
  /** The boards that this node is checking. */
  readonly #mending = new Map<string, Promise<void>>()

  constructor(parts: RankingsParts) {
    this.#parts = parts
  }

  async read(board: Board, span: Span): Promise<Ranking> {
    const { boards } = this.#parts
    const deadline = performance.now() + REBUILD_WAIT_MS
    let slice = await boards.read(board, span)
    if (slice.whole && slice.checkDue) {
      // With a shard down the board can't be checked, and is still worth showing.
      await within(CHECK_WAIT_MS, this.#mendOnce(board), rebuilding).catch(() => {})
      slice = await boards.read(board, span)
    }
    while (!slice.whole) {
      await within(Math.max(1, deadline - performance.now()), this.#mendOnce(board), rebuilding)
      slice = await boards.read(board, span)
      if (!slice.whole && performance.now() > deadline) throw rebuilding()
    }
    return rankingOf(slice.size, slice.rows)
  }

  #mendOnce(board: Board): Promise<void> {
    const name = `${board.kind} ${board.event}`
    let mending = this.#mending.get(name)
    if (!mending) {
      mending = this.#mend(board).finally(() => this.#mending.delete(name))
      this.#mending.set(name, mending)
      this.#parts.tasks.run('checking a ranking', mending, { event: board.event })
    }
    return mending
  }

  /**
   * A result is counted in MySQL only after Redis has taken it. So a board with fewer results than the shards
   * count has lost some, to a wipe or a failover, and one row from each shard is enough to tell.
   */
  async #mend(board: Board): Promise<void> {
    const { shards, boards, mutex } = this.#parts
    const counts = await Promise.all(shards.all.map((shard) => countRanked(shard, board.kind, board.event)))
    const ranked = counts.reduce((sum, count) => sum + count)
    if (await boards.verify(board, ranked)) return
    const scanned = await mutex.attempt(await boards.keyOf(board, 'scan'), SCAN_LOCK_MS, async () => {
      const startedAt = performance.now()
      await Promise.all(shards.all.map((shard) => this.#copy(shard, board)))
      await boards.scanned(board, REST_PER_SCAN * (performance.now() - startedAt))
      return {}
    })
    if (!scanned) await sleep(RIVAL_POLL_MS)
  }

  async #copy(shard: Shard, board: Board): Promise<void> {
    for (let after: string | undefined = ''; after !== undefined; ) {
      const from: string = after
      const page = await shard.read(
        (db) => scanTotals(db, board.kind, board.event, from, SCAN_PAGE),
        SCAN_TIMEOUT_MS,
      )
      await this.#parts.boards.write(board, page)
      after = page[SCAN_PAGE - 1]?.id
    }
  }
}

function rebuilding(): LasthitError {
  return new LasthitError('unavailable', 'This ranking is being rebuilt. Try again in a moment.')
}
