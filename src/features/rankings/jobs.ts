import { sql } from 'kysely'
import type { JobId, JobKind } from '../../store/jobs/job.js'
import { removeJobs } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Boards } from './boards.js'
import { creditGuilds } from './guild-credits.js'
import type { BoardKind } from './tables.js'
import { arrivalOf, BOARD_KINDS, readTotals, type Score } from './totals.js'

const RESULTS_PER_RUN = 250

interface Result {
  readonly player_id: string
  readonly battle_id: string
  readonly event: string
  readonly guild: string | null
  readonly contribution: number
  readonly place: number | null
  readonly ended_at: number
}

/** Results of one event whose totals are on one shard. */
interface Batch {
  readonly home: Shard
  readonly event: string
  readonly results: Result[]
}

/** The job's owner is the player, and its key the battle. */
export function rankJobOf(board: BoardKind): string {
  return `rank-${board}`
}

/** Carries delivered results to their guilds' totals and to the boards in Redis. Each step is safe to repeat. */
export function rankingJobs(shards: Shards, boards: Boards): JobKind[] {
  return BOARD_KINDS.map((board) => ({
    name: rankJobOf(board),
    share: 1,
    batchSize: RESULTS_PER_RUN,
    async run(jobs, shard) {
      const { batches, failures } = split(shards, board, await readResults(shard, jobs))
      const rank = async (batch: Batch): Promise<void> => {
        const scores = await (board === 'guilds' ? guildScores(batch) : playerScores(batch))
        await boards.write({ event: batch.event, kind: board }, scores)
        await markRanked(shard, board, batch)
      }
      await Promise.all(batches.map((batch) => rank(batch).catch((error) => failures.push(error))))
      // Only the jobs that are left come again.
      if (failures.length > 0) throw failures[0]
      return undefined
    },
  }))
}

function readResults(shard: Shard, jobs: readonly JobId[]): Promise<Result[]> {
  const keys = jobs.map(({ owner, key }) => sql`(${owner}, ${key})`)
  return shard.read(async (db) => {
    const { rows } = await sql<Result>`
      SELECT player_id, battle_id, event, guild, contribution, place, ended_at FROM lasthit_results
      WHERE (player_id, battle_id) IN (${sql.join(keys)})`.execute(db)
    return rows
  })
}

/** By event and by the shard that has the totals, so that one shard's outage delays only its own guilds. */
function split(
  shards: Shards,
  board: BoardKind,
  results: readonly Result[],
): { batches: Batch[]; failures: unknown[] } {
  const batches = new Map<string, Batch>()
  const failures: unknown[] = []
  for (const result of results) {
    const { event, guild, player_id } = result
    try {
      const home = shards.of(board === 'guilds' ? (guild as string) : player_id)
      const key = `${home.index} ${event}`
      const batch = batches.get(key) ?? { home, event, results: [] }
      batch.results.push(result)
      batches.set(key, batch)
    } catch (error) {
      // A studio's `shardOf` may not know a team's ID.
      failures.push(error)
    }
  }
  return { batches: [...batches.values()], failures }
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

/** Counts the results as their jobs go, so each counts once. That count is what shows later that Redis lost some. */
function markRanked(shard: Shard, board: BoardKind, { event, results }: Batch): Promise<void> {
  const jobs = results.map(({ player_id, battle_id }) => ({
    owner: player_id,
    kind: rankJobOf(board),
    key: battle_id,
  }))
  return shard.transaction(async (db) => {
    await db
      .insertInto('lasthit_ranked')
      .values({ event, board, results: await removeJobs(db, jobs) })
      .onDuplicateKeyUpdate({ results: sql`results + VALUES(results)` })
      .execute()
  })
}
