import type { Db } from '../../store/mysql/tables.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { addToTotals, arrivalOf, BOARD_KINDS } from './totals.js'

interface Participant {
  readonly player: string
  readonly team: string | null
  readonly contribution: number
  readonly rank: number | null
}

interface Battle {
  readonly battleId: string
  readonly event: string | null
  readonly endedAt: number
}

/**
 * Writes results in the transaction that delivers them, with the players' totals and a note of what the ranker
 * has left to do. It fails with a duplicate key if one was written before, which is what counts each once.
 */
export async function writeResults(
  db: Db,
  { battleId, event, endedAt }: Battle,
  participants: readonly Participant[],
): Promise<void> {
  const scorers = event === null ? [] : participants.filter(({ contribution }) => contribution > 0)
  const guilds = await guildsOf(db, scorers)
  const results = participants.map(({ player, team, contribution, rank }) => ({
    player_id: player,
    battle_id: battleId,
    event,
    team,
    guild: guilds.get(player) ?? null,
    contribution,
    place: rank,
    ended_at: endedAt,
    paid_at: NOW_MS,
  }))
  await db.insertInto('lasthit_results').values(results).execute()
  if (event === null || scorers.length === 0) return

  const scores = scorers.map(({ player, contribution, rank }) => {
    return { id: player, event, total: contribution, arrival: arrivalOf(endedAt, rank), results: 1 }
  })
  await addToTotals(db, 'players', scores)
  const unranked = scorers.flatMap(({ player }) => {
    const boards = guilds.get(player) ? BOARD_KINDS : (['players'] as const)
    return boards.map((board) => ({ player_id: player, battle_id: battleId, board, due_at: 0 }))
  })
  await db.insertInto('lasthit_unranked').values(unranked).execute()
}

/** A player's team, or without one the guild that they are in now. A plain read never waits for a join under way. */
async function guildsOf(db: Db, scorers: readonly Participant[]): Promise<Map<string, string | null>> {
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
