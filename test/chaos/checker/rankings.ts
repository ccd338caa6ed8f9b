import type { Flag, RunRecord } from './record.js'
import type { Row, Stored } from './stored.js'

/** Holds both kinds of total, in MySQL and as the API ranks them, against results that the logs have borne out. */
export function checkRankings({ boards, totalsShown }: RunRecord, stored: Stored, flagAny: Flag) {
  const flag = (what: string) => flagAny('rankings add up', what)
  const scored = stored.results.filter(({ contribution }) => contribution > 0)
  for (const { player_id, battle_id, team, guild } of scored) {
    if (team !== null && guild !== team)
      flag(`${player_id} fought ${battle_id} for ${team}, and it counts for ${guild}`)
  }
  const kinds = [
    ['players', sum(scored, 'player_id', 'contribution'), sum(stored.player_totals, 'player_id', 'total')],
    ['guilds', sum(scored, 'guild', 'contribution'), sum(stored.guild_totals, 'guild_id', 'total')],
  ] as const
  for (const [kind, earned, kept] of kinds) {
    const board = boards[kind]
    const ranked = sum(board, 'id', 'total')
    for (const id of new Set([earned, kept, ranked, totalsShown[kind]].flatMap(Object.keys))) {
      const [total = 0, inMysql = 0, onBoard = 0] = [earned[id], kept[id], ranked[id]]
      if (inMysql !== total || onBoard !== total)
        flag(`${id} earned ${total}, and has ${inMysql} in MySQL and ${onBoard} on the board`)
      if (totalsShown[kind][id] > total)
        flag(`${id} earned ${total}, and was once shown with ${totalsShown[kind][id]}`)
    }
    const misplaced = board.find(({ rank, total }, at) => rank !== at + 1 || total > board[at - 1]?.total)
    if (misplaced) flag(`${misplaced.id} is out of order, at rank ${misplaced.rank}`)
  }
}

function sum(rows: readonly Row[], by: string, column: string) {
  const sums: Record<string, number> = {}
  for (const row of rows) if (row[by] !== null) sums[row[by]] = (sums[row[by]] ?? 0) + row[column]
  return sums
}
