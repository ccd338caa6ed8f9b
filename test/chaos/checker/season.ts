import type { Breach, Flag } from './record.js'
import { checkRounds, recomputeTable } from './season-league.js'
import type { Row, Stored } from './stored.js'
import { show } from './told.js'

interface Band {
  minRank: number
  maxRank: number
  item: string
  amount: number
}

export interface SeasonRecord {
  event: string
  closesAt: number
  rewards: Record<'players' | 'guilds', Band[]>
  /** Those who stay in their guild throughout. */
  members: Record<string, string[]>
  /** Where those who kept changing guilds had ended up before the close. */
  hoppers: Record<string, string | null>
  /** Those of them who were elsewhere after it. */
  unsure: string[]
  disqualified: string[]
  kills: { during: string; from: number; until: number }[]
  /** These three are what the API said once the season had closed. */
  rounds: Row[]
  table: Row[]
  players: Row[]
}

/** Works the table, the players' ranks and every reward out from the battles' outcomes. */
export function checkSeason(record: SeasonRecord, stored: Stored): Breach[] {
  const breaches: Breach[] = []
  const flag: Flag = (guarantee, what) => void breaches.push({ guarantee, what })
  const differs = (what: string, due: unknown, found: unknown) =>
    show(due) === show(found) ||
    flag('an event pays once', `${what} should be ${show(due)}, and is ${show(found)}`)
  if (record.table.length === 0) return [{ guarantee: 'an event pays once', what: 'the season never closed' }]

  const inTime = new Map<string, Row>(
    stored.outcomes
      .map(({ battle_id, verdict }) => [battle_id, JSON.parse(verdict)] as const)
      .filter(([, { end }]) => end.stamp < record.closesAt),
  )
  checkRounds(record, stored, (what) => flag('nobody fights twice', what))
  const table = recomputeTable(record, inTime)
  const columns = (row: Row) =>
    ['guild', 'wins', 'draws', 'losses', 'byes', 'points', 'rating'].map((key) => row[key])
  differs('the table', table.map(columns), record.table.map(columns))
  const players = rankPlayers(record, [...inTime.values()])
  const line = ({ id, total }: Row) => [id, total]
  differs('the board', players.map(line), record.players.map(line))

  const owed = (kind: string, bands: Band[], rank: number, player: string) =>
    bands
      .filter(({ minRank, maxRank }) => minRank <= rank && rank <= maxRank)
      .map(({ item, amount }) => `${player} ${amount} ${item} for ${kind} in ${record.event}`)
  const due = [
    ...players.flatMap(({ id }, at) => owed('rank', record.rewards.players, at + 1, id)),
    ...table.flatMap(({ guild }, at) =>
      [...record.members[guild], ...Object.keys(record.hoppers).filter((id) => record.hoppers[id] === guild)]
        .filter((player) => !record.disqualified.includes(player) && !record.unsure.includes(player))
        .flatMap((player) => owed('guild_rank', record.rewards.guilds, at + 1, player)),
    ),
  ]
  const paid = stored.ledger
    .filter((row) => !(row.source_kind === 'guild_rank' && record.unsure.includes(row.player_id)))
    .map((row) => `${row.player_id} ${row.amount} ${row.item} for ${row.source_kind} in ${row.source_id}`)
  differs('what was paid', due.sort(), paid.sort())
  return breaches
}

/** By total, and then by who had theirs first: by the end of their last battle, and their place in it. */
function rankPlayers({ disqualified }: SeasonRecord, verdicts: Row[]) {
  const rows = new Map<string, Row>()
  for (const { end, awards } of verdicts.toSorted((a, b) => a.end.stamp - b.end.stamp)) {
    for (const { player, contribution, rank } of awards) {
      if (contribution === 0 || disqualified.includes(player)) continue
      rows.set(player, {
        id: player,
        total: (rows.get(player)?.total ?? 0) + contribution,
        at: end.stamp,
        rank,
      })
    }
  }
  return [...rows.values()].sort(
    (a, b) => b.total - a.total || a.at - b.at || a.rank - b.rank || (a.id < b.id ? -1 : 1),
  )
}
