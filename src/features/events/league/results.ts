import type { Updateable } from 'kysely'
import { readVerdict } from '../../../battle/closing/outcome-rows.js'
import type { Verdict } from '../../../engine/verdict.js'
import { chunksOf } from '../../../store/mysql/chunks.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Shards } from '../../../store/mysql/shards.js'
import type { Tables } from '../../../store/mysql/tables.js'
import { MAX_TOTAL } from '../../rankings/totals.js'
import { noteLeagueChange } from './round-rows.js'

const WARS_PER_READ = 1000
const WARS_PER_WRITE = 100

export interface OpenWar {
  readonly round: number
  readonly slot: number
  readonly battle: string
  readonly home: string
  readonly away: string
}

type Result = Pick<
  Updateable<Tables['lasthit_league_matches']>,
  'result' | 'ended_at' | 'home_score' | 'away_score'
>

/** Copies the outcomes of a league's wars to its shard. Returns the wars that have none yet. */
export async function recordResults(shards: Shards, event_id: string): Promise<OpenWar[]> {
  const home = shards.of(event_id)
  const wars = await home.use((db) =>
    db
      .selectFrom('lasthit_league_matches')
      .select(['round', 'slot', 'battle', 'home', 'away'])
      .where('event_id', '=', event_id)
      .where('result', 'is', null)
      .$castTo<OpenWar>()
      .execute(),
  )
  const undecided = new Set(wars)
  for (const [shard, group] of shards.group(wars, (war) => war.battle)) {
    for (const chunk of chunksOf(await endedOf(shard, group), WARS_PER_WRITE)) {
      const results: [OpenWar, Result][] = []
      for (const war of chunk) {
        const verdict = await readVerdict(shard, war.battle)
        if (verdict) results.push([war, resultOf(war, verdict)])
      }
      await writeResults(home, event_id, results)
      for (const [war] of results) undecided.delete(war)
    }
  }
  return [...undecided]
}

export function writeResults(
  home: Shard,
  event_id: string,
  results: readonly [Pick<OpenWar, 'round' | 'slot'>, Result][],
): Promise<void> {
  return home.transaction(async (db) => {
    await noteLeagueChange(db, event_id)
    for (const [{ round, slot }, result] of results) {
      await db
        .updateTable('lasthit_league_matches')
        .set({ ...result, teams: null })
        .where((eb) => eb.and({ event_id, round, slot }))
        .where('result', 'is', null)
        .execute()
    }
  })
}

async function endedOf(shard: Shard, wars: readonly OpenWar[]): Promise<OpenWar[]> {
  const ended = new Set<string>()
  for (const chunk of chunksOf(wars, WARS_PER_READ)) {
    const ids = chunk.map((war) => war.battle)
    const rows = await shard.use((db) =>
      db.selectFrom('lasthit_outcomes').select('battle_id').where('battle_id', 'in', ids).execute(),
    )
    for (const row of rows) ended.add(row.battle_id)
  }
  return wars.filter((war) => ended.has(war.battle))
}

export function resultOf(
  { home, away }: Pick<OpenWar, 'home' | 'away'>,
  { outcome, end, awards }: Verdict,
): Result {
  const { reason, winningTeam } = outcome
  const scoreOf = (guild: string): number =>
    awards.reduce(
      (sum, award) => (award.team === guild ? Math.min(MAX_TOTAL, sum + award.contribution) : sum),
      0,
    )
  const winner = winningTeam === home ? 'home' : winningTeam === away ? 'away' : 'draw'
  return {
    result: reason === 'cancelled' || reason === 'void' ? 'none' : winner,
    ended_at: end.stamp,
    home_score: scoreOf(home),
    away_score: scoreOf(away),
  }
}
