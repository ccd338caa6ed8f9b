import type { Payee, Payout, Scoring } from '../../ledger/results.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import type { Db } from '../../store/mysql/tables.js'
import { rankJobOf } from './jobs.js'
import { addToTotals, arrivalOf, BOARD_KINDS } from './totals.js'

/** Adds results to the players' totals as they are delivered, and queues their way to guilds and boards. */
export function eventScoring(queue?: JobQueue): Scoring {
  return {
    record,
    onCommitted(shard, { event }) {
      if (event !== null) queue?.wake(shard, BOARD_KINDS.map(rankJobOf))
    },
  }
}

async function record(
  db: Db,
  { battleId, event, endedAt }: Payout,
  payees: readonly Payee[],
): Promise<Map<string, string | null>> {
  const scorers = payees.filter(({ contribution }) => contribution > 0)
  if (event === null || scorers.length === 0) return new Map()
  const guilds = await guildsOf(db, scorers)
  const scores = scorers.map(({ player, contribution, rank }) => {
    return { id: player, event, total: contribution, arrival: arrivalOf(endedAt, rank), results: 1 }
  })
  await addToTotals(db, 'players', scores)
  const jobs = scorers.flatMap(({ player }) => {
    const boards = guilds.get(player) ? BOARD_KINDS : (['players'] as const)
    return boards.map((board) => ({ owner: player, kind: rankJobOf(board), key: battleId }))
  })
  await enqueue(db, jobs)
  return guilds
}

/** A player's team, or without one the guild that they are in now. A plain read never waits for a join under way. */
async function guildsOf(db: Db, scorers: readonly Payee[]): Promise<Map<string, string | null>> {
  const guilds = new Map(scorers.map(({ player, team }) => [player, team]))
  const alone = scorers.filter(({ team }) => team === null).map(({ player }) => player)
  if (alone.length === 0) return guilds
  const pointers = await db
    .selectFrom('lasthit_guild_pointers')
    .select(['player_id', 'guild_id'])
    .where('player_id', 'in', alone)
    .execute()
  for (const { player_id, guild_id } of pointers) guilds.set(player_id, guild_id)
  return guilds
}
