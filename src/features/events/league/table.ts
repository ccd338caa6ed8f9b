import { z } from 'zod'
import type { Shard } from '../../../store/mysql/shard.js'
import { MAX_TOTAL } from '../../rankings/totals.js'
import { compareIds, type Scope } from '../counted-results.js'
import { selectEntrants } from './entrants.js'
import { type Match, readLastRound, selectMatches } from './round-rows.js'

const WIN_POINTS = 3
const DRAW_POINTS = 1
const FIRST_RATING = 1500
/** Elo's K: the most that one war can move a rating. */
const RATING_STEP = 32

export const tableRowSchema = z.object({
  rank: z.int(),
  guild: z.string(),
  entered: z.boolean().describe('False for one that has withdrawn.'),
  wins: z.int(),
  draws: z.int(),
  losses: z.int(),
  byes: z.int(),
  points: z.int().describe(`${WIN_POINTS} for a win or a bye, and ${DRAW_POINTS} for a draw.`),
  rating: z.int().describe(`Elo, from ${FIRST_RATING}.`),
  score: z.int().describe('What its members contributed in its wars.'),
})

/** A guild's row in the table. */
export type Standing = z.infer<typeof tableRowSchema> & {
  /** Whom it has been paired with, oldest first. */
  readonly opponents: string[]
}

/** Best first. It is worked out from the matches each time, so a disqualified war leaves no trace in any rating. */
export async function readTable(shard: Shard, { event, closesAt, disqualified }: Scope): Promise<Standing[]> {
  const rows = new Map<string, Standing>()
  const rowOf = (guild: string): Standing => {
    const counts = { wins: 0, draws: 0, losses: 0, byes: 0, points: 0, rating: FIRST_RATING, score: 0 }
    if (!rows.has(guild)) rows.set(guild, { rank: 0, guild, entered: false, ...counts, opponents: [] })
    return rows.get(guild) as Standing
  }
  for (const guild of await shard.use((db) => selectEntrants(db, event))) rowOf(guild).entered = true
  const rounds = (await readLastRound(shard, event))?.round ?? 0
  for (let round = 1; round <= rounds; round++) {
    for (const match of await shard.use((db) => selectMatches(db, event, round))) {
      const [home, away] = [rowOf(match.home), match.away === null ? null : rowOf(match.away)]
      if (away) {
        home.opponents.push(away.guild)
        away.opponents.push(home.guild)
      }
      const inTime = match.ended_at !== null && match.ended_at < closesAt
      if (inTime && !disqualified.battle.has(match.battle ?? '')) count(match, home, away)
    }
  }
  return [...rows.values()]
    .filter(({ guild }) => !disqualified.guild.has(guild))
    .map((row) => ({ ...row, points: row.points + WIN_POINTS * row.wins + DRAW_POINTS * row.draws }))
    .sort(
      (a, b) =>
        b.points - a.points || b.rating - a.rating || b.score - a.score || compareIds(a.guild, b.guild),
    )
    .map((row, index) => ({ ...row, rank: index + 1 }))
}

function count({ kind, result, home_score, away_score }: Match, home: Standing, away: Standing | null): void {
  if (!away) {
    home.byes++
    if (result === 'home') home.points += WIN_POINTS
    return
  }
  if (kind === 'war' && result === 'none') return
  home[result === 'draw' ? 'draws' : result === 'home' ? 'wins' : 'losses']++
  away[result === 'draw' ? 'draws' : result === 'away' ? 'wins' : 'losses']++
  if (kind === 'forfeit') return
  home.score = Math.min(MAX_TOTAL, home.score + home_score)
  away.score = Math.min(MAX_TOTAL, away.score + away_score)
  const expected = 1 / (1 + 10 ** ((away.rating - home.rating) / 400))
  const gain = Math.round(RATING_STEP * ((result === 'draw' ? 0.5 : result === 'home' ? 1 : 0) - expected))
  home.rating += gain
  away.rating -= gain
}
