import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { BoardKind } from './tables.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Boards } from './boards.js'
import { creditGuilds } from './guild-credits.js'
import { arrivalOf, BOARD_KINDS, readTotals, type Score } from './totals.js'
import { CLAIM_SIZE, claimUnranked, markRanked, type Unranked } from './unranked.js'

const SWEEP_MS = 1000

export interface RankerParts {
  readonly shards: Shards
  readonly boards: Boards
  readonly tasks: Tasks
}

/** Carries delivered results to their guilds' totals and to the boards in Redis. Each step is safe to repeat. */
export class Ranker {
  readonly #parts: RankerParts
  /** The queues that this node is draining, and whether more has come in since its last look. */
  readonly #draining = new Map<string, { again: boolean }>()

  constructor(parts: RankerParts) {
    this.#parts = parts
  }

  /** Finds what a dead node or an outage left behind. */
  start(): void {
    const { shards, tasks } = this.#parts
    for (const shard of shards.all) tasks.every('ranking', SWEEP_MS, async () => this.wake(shard))
  }

  wake(shard: Shard): void {
    for (const board of BOARD_KINDS) this.#parts.tasks.run('ranking', this.#drain(shard, board))
  }

  async #drain(shard: Shard, board: BoardKind): Promise<void> {
    const queue = `${shard.index} ${board}`
    const running = this.#draining.get(queue)
    const state = running ?? { again: true }
    state.again = true
    if (running) return
    this.#draining.set(queue, state)
    try {
      while (state.again) {
        state.again = false
        const results = await claimUnranked(shard, board)
        const outcomes = await Promise.all(
          this.#batch(board, results).map((batch) => this.#rank(shard, board, batch)),
        )
        // In an outage the backlog waits for the next sweep, or this would spin.
        state.again ||= results.length === CLAIM_SIZE && outcomes.includes('ranked')
      }
    } finally {
      this.#draining.delete(queue)
    }
  }

  /** Splits by event and by the shard that has the totals, so that one shard's outage delays only its own guilds. */
  #batch(board: BoardKind, results: readonly Unranked[]): Batch[] {
    const { shards, tasks } = this.#parts
    const batches = new Map<string, Batch>()
    for (const result of results) {
      const { event, guild, player_id, battle_id } = result
      try {
        const home = shards.of(board === 'guilds' ? (guild as string) : player_id)
        const key = `${home.index} ${event}`
        const batch = batches.get(key) ?? { home, event, results: [] }
        batch.results.push(result)
        batches.set(key, batch)
      } catch (error) {
        // A studio's `shardOf` may not know a team's ID.
        tasks.report('ranking', error, { battle: battle_id, player: player_id })
      }
    }
    return [...batches.values()]
  }

  async #rank(shard: Shard, board: BoardKind, batch: Batch): Promise<'ranked' | 'failed'> {
    const { boards, tasks } = this.#parts
    const { event, results } = batch
    try {
      const scores = await (board === 'guilds' ? guildScores(batch) : playerScores(batch))
      await boards.write({ event, kind: board }, scores)
      await markRanked(shard, board, event, results)
      return 'ranked'
    } catch (error) {
      tasks.report('ranking', error, { event })
      return 'failed'
    }
  }
}

interface Batch {
  readonly home: Shard
  readonly event: string
  readonly results: Unranked[]
}

function playerScores({ home, event, results }: Batch): Promise<Score[]> {
  const wanted = results.map((result) => ({ id: result.player_id, event }))
  return home.read((db) => readTotals(db, 'players', wanted))
}

function guildScores({ home, event, results }: Batch): Promise<Score[]> {
  const credits = results.map(({ guild, battle_id, player_id, contribution, ended_at, place }) => {
    const arrival = arrivalOf(ended_at, place)
    return { guild_id: guild as string, battle_id, member_id: player_id, event, contribution, arrival }
  })
  return creditGuilds(home, credits)
}
