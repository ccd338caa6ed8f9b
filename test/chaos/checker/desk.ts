import { checkBooks } from './books.js'
import type { DeskRows } from './desk-rows.js'
import type { Breach, Flag, Item, Span } from './record.js'
import type { Stored } from './stored.js'
import { show } from './told.js'

export type RewardTable = Record<'winner' | 'participation', Item>
export type DeskStored = Stored & DeskRows

export interface DeskRecord {
  /** What each player's tickets called them. All of them hit in every raid. */
  names: Record<string, string>
  erased: string
  raids: { id: string; winner: string }[]
  wrong: RewardTable
  right: RewardTable
  /** Before the correction. */
  spent: Item & { player: string }
  gifts: (Item & { player: string })[]
  staff?: { name: string; key: string }
  changes: { by: string; path: string; reason: string }[]
  lostReplies: (Span & { to: string })[]
  /** The status of each request with the revoked key. */
  afterRevoking: number[]
  /** What the API said at the end. */
  inventories: Record<string, Item[]>
  finished: boolean
}

/** Holds the ledger, the staff log and every table against what the desk did. */
export function checkDesk(record: DeskRecord, stored: DeskStored): Breach[] {
  if (!record.finished) {
    const what = `the desk never finished; its last change was ${show(record.changes.at(-1))}`
    return [{ guarantee: 'gifts and corrections pay once', what }]
  }
  const breaches: Breach[] = []
  const flag: Flag = (guarantee, what) => void breaches.push({ guarantee, what })
  checkItems(record, stored, (what) => flag('gifts and corrections pay once', what))
  checkBooks(record, stored, flag)
  checkStaff(record, stored, (what) => flag('staff are accountable', what))
  checkErasure(record, stored, (what) => flag('an erased name is gone', what))
  return breaches
}

type Complain = (what: string) => void

function checkItems(
  { names, raids, wrong, right, spent, gifts }: DeskRecord,
  { ledger }: Stored,
  flag: Complain,
) {
  const due: string[] = []
  const held = new Map<string, number>()
  /** Takes no more than the player has. */
  function post(player: string, item: string, wanted: number, kind: string) {
    const before = held.get(`${player} ${item}`) ?? 0
    const amount = Math.max(wanted, -before)
    held.set(`${player} ${item}`, before + amount)
    due.push(`${player} ${amount} ${item} for ${kind}`)
  }
  const earned = raids.flatMap(({ winner }) => [
    [winner, 'winner'],
    ...Object.keys(names).map((player) => [player, 'participation']),
  ])
  for (const [player, tier] of earned) post(player, wrong[tier].item, wrong[tier].amount, 'battle')
  post(spent.player, spent.item, -spent.amount, 'spend')
  for (const [player, tier] of earned)
    post(player, right[tier].item, right[tier].amount - wrong[tier].amount, 'correction')
  for (const { player, item, amount } of gifts) post(player, item, amount, 'compensation')

  for (const { player_id, amount, item, source_kind } of ledger) {
    const line = `${player_id} ${amount} ${item} for ${source_kind}`
    if (due.includes(line)) due.splice(due.indexOf(line), 1)
    else flag(`${line} was not due`)
  }
  for (const line of due) flag(`${line} is missing`)
}

function checkStaff(
  { changes, staff, afterRevoking }: DeskRecord,
  { staffLog, holders }: DeskRows,
  flag: Complain,
) {
  // A change whose node or reply was lost stays `unknown`.
  const mayBeDone = staffLog.filter(({ outcome }) => ['done', 'unknown'].includes(outcome))
  const logged = new Set(mayBeDone.map(({ actor, path, reason }) => show([actor, path, reason])))
  const made = new Set(changes.map(({ by, path, reason }) => show([by, path, reason])))
  for (const change of made) if (!logged.has(change)) flag(`${change} is not in the log`)
  for (const entry of logged) if (!made.has(entry)) flag(`${entry} is in the log, and nobody did it`)
  if (afterRevoking.some((status) => status !== 401)) flag(`the revoked key got ${show(afterRevoking)}`)
  if (holders[staff.key].length > 0) flag(`the key itself is in ${holders[staff.key]}`)
}

function checkErasure({ names, erased }: DeskRecord, { holders, segments }: DeskStored, flag: Complain) {
  for (const [player, name] of Object.entries(names)) {
    if (player === erased && holders[name].length > 0) flag(`the name of ${player} is in ${holders[name]}`)
    // This also shows that the search can find a name.
    if (player !== erased && holders[name].length === 0) flag(`the name of ${player} is gone too`)
  }
  // A compacted log would hide the name from the search.
  for (const battle of new Set(segments.map((row) => row.battle_id))) flag(`${battle} still has a log`)
}
