import { isDeepStrictEqual as same } from 'node:util'
import type { Flag, Posting, Reversal, RunRecord } from './record.js'
import { indexBy, type Row, type Stored } from './stored.js'
import { listItems, show } from './told.js'

const REFUSAL = 'insufficient_balance'

/** Every ledger row that no battle wrote answers to one call, and every answer to a call is true of the ledger. */
export function checkPostings({ postings, reversals }: RunRecord, { ledger }: Stored, flag: Flag) {
  const entriesOf = indexBy(ledger, 'player_id')
  const unexplained = new Set(ledger.filter((row) => !['battle', 'cost', 'refund'].includes(row.source_kind)))
  const rowsFrom = (player: string, kind: string, id: string) => {
    const rows = entriesOf(player).filter((row) => row.source_kind === kind && row.source_id === id)
    for (const row of rows) unexplained.delete(row)
    return rows.sort((a, b) => a.entry - b.entry)
  }
  for (const posting of postings) {
    const { player, kind, key } = posting
    checkPosting(posting, rowsFrom(player, kind, key), (guarantee, what) =>
      flag(guarantee, `${key} of ${player} ${what}`),
    )
  }
  for (const reversal of reversals) {
    const { player, entry } = reversal
    const original = entriesOf(player).find((row) => row.entry === entry)
    const wrong = faultInReversal(reversal, original, rowsFrom(player, 'reversal', String(entry)))
    if (wrong) flag('exactly once', `entry ${entry} of ${player} ${wrong}`)
  }
  for (const { player_id, entry } of unexplained)
    flag('exactly once', `nobody asked for entry ${entry} of ${player_id}`)
}

function checkPosting({ spend, grant, replies: [first, ...later] }: Posting, rows: Row[], flag: Flag) {
  if (!first) return flag('exactly once', 'was never answered')
  for (const { body } of later) {
    if (!same(body, first.body))
      flag('nothing shown is taken back', `was answered ${show(first.body)} and then ${show(body)}`)
  }
  if (first.status !== 200 && first.body.error?.code !== REFUSAL)
    flag('exactly once', `failed with ${show(first.body)}`)
  const asked = [...spend.map(({ item, amount }) => ({ item, amount: -amount })), ...grant]
  const [due, posted] = [listItems(first.status === 200 ? asked : []), listItems(rows as never)]
  if (due !== posted) flag('exactly once', `should post ${due}, and posted ${posted}`)
  const lines = (entries: Row[]) => show(entries.map(({ entry, item, amount }) => [entry, item, amount]))
  const receipt = lines(first.body.entries ?? [])
  if (receipt !== lines(rows))
    flag('nothing shown is taken back', `has the receipt ${receipt}, and the rows ${lines(rows)}`)
}

function faultInReversal({ replies }: Reversal, original: Row | undefined, rows: Row[]) {
  if (rows.length > 1) return `was reversed ${rows.length} times`
  if (replies.length === 0) return 'got no answer to its reversal'
  const [row] = rows
  if (row && (row.item !== original?.item || row.amount !== -original.amount))
    return 'has a reversal that is not its opposite'
  // A refusal is not kept, so another call may have reversed the entry since.
  const belied = replies.find(({ status, body }) =>
    status < 300 ? body.entry !== row?.entry : body.error.code !== REFUSAL,
  )
  return belied && `got ${show(belied.body)} for its reversal, which is entry ${row?.entry}`
}
