import type { SeasonRecord } from './season.js'
import type { Row, Stored } from './stored.js'
import { show } from './told.js'

/** Holds the rounds against the battles that exist. The season is too short to need a rematch or a second bye. */
export function checkRounds(
  { rounds, members, disqualified }: SeasonRecord,
  stored: Stored,
  flag: (what: string) => void,
) {
  const wars = new Map(
    stored.battles.filter(({ id }) => id.startsWith('league-')).map((row) => [row.id, row]),
  )
  const met = new Set<string>()
  for (const { round, status, wars: listed, forfeits, byes, results } of rounds) {
    const meetings = [...listed, ...forfeits].map(({ guilds }) => guilds).concat(byes.map((guild) => [guild]))
    if (status !== 'skipped' && show(meetings.flat().sort()) !== show(Object.keys(members).sort()))
      flag(`round ${round} does not have each guild once: ${show(meetings)}`)
    for (const meeting of meetings.map((guilds) => show(guilds.toSorted()))) {
      if (met.has(meeting)) flag(`round ${round} repeats ${meeting}`)
      met.add(meeting)
    }
    for (const { guilds, winner } of forfeits) {
      if (guilds.some((guild) => members[guild].length > 0 !== (guild === winner)))
        flag(`${show(guilds)} is a forfeit to ${winner} in round ${round}`)
    }
    const fighters: string[] = []
    for (const { battle, guilds } of listed) {
      const teams = JSON.parse(wars.get(battle)?.definition ?? '{}').teams
      wars.delete(battle)
      if (!teams && results.find((one) => one.battle === battle)?.result === 'none') continue
      if (show(teams?.map(({ id }) => id) ?? []) !== show(guilds))
        flag(`${battle} is not between ${show(guilds)}`)
      for (const { id, players } of teams ?? []) {
        fighters.push(...players)
        const absent = members[id].filter(
          (player) => !players.includes(player) && !disqualified.includes(player),
        )
        if (absent.length > 0) flag(`${battle} lacks ${show(absent)}`)
      }
    }
    if (new Set(fighters).size < fighters.length) flag(`someone is on two rosters in round ${round}`)
  }
  for (const id of wars.keys()) flag(`${id} is in no round`)
}

/** By the rules that the manual gives. `verdicts` are those of the battles that ended in time. */
export function recomputeTable({ rounds, members }: SeasonRecord, verdicts: Map<string, Row>) {
  const blank = { wins: 0, draws: 0, losses: 0, byes: 0, points: 0, rating: 1500, score: 0 }
  const table = Object.fromEntries(Object.keys(members).map((guild) => [guild, { guild, ...blank }]))
  const settle = (guild: string, share: number) => {
    table[guild][['losses', 'draws', 'wins'][share * 2]]++
    table[guild].points += [0, 1, 3][share * 2]
  }
  for (const { wars, forfeits, byes } of rounds) {
    for (const guild of byes) {
      table[guild].byes++
      if (members[guild].length > 0) table[guild].points += 3
    }
    for (const guild of forfeits.flatMap(({ guilds }) => guilds))
      settle(guild, members[guild].length > 0 ? 1 : 0)
    for (const { battle, guilds } of wars) {
      if (!verdicts.has(battle)) continue
      const [home, away] = guilds.map((guild) => table[guild])
      const { outcome, awards } = verdicts.get(battle)
      const share = outcome.winningTeam === null ? 0.5 : Number(outcome.winningTeam === home.guild)
      settle(home.guild, share)
      settle(away.guild, 1 - share)
      const moved = Math.round(32 * (share - 1 / (1 + 10 ** ((away.rating - home.rating) / 400))))
      home.rating += moved
      away.rating -= moved
      for (const { team, contribution } of awards) table[team].score += contribution
    }
  }
  return Object.values(table).sort(
    (a, b) => b.points - a.points || b.rating - a.rating || b.score - a.score || (a.guild < b.guild ? -1 : 1),
  )
}
