import { isDeepStrictEqual as same } from 'node:util'
import type { BattleRecord, Flag } from './record.js'
import { type Ruling, referee } from './referee.js'
import { indexBy, type Row, type Stored } from './stored.js'
import { checkTranscript, listItems, show } from './told.js'

/** A node believes a stamp that is this far ahead of its own clock. */
const BELIEVED_SKEW_MS = 2000

/** Checks one battle, given its own rows. */
export function checkBattle(
  battle: BattleRecord,
  rows: Pick<Stored, 'battles' | 'segments' | 'outcomes' | 'results' | 'ledger'>,
  flag: Flag,
) {
  const [row] = rows.battles
  if (!row) {
    flag(battle.created ? 'nothing shown is taken back' : 'every battle ends', 'is on no shard')
    return
  }
  const segments = rows.segments.toSorted((a, b) => a.position - b.position)
  const odd = segments.find(({ position }, index) => position !== index + 1)
  if (odd) flag('nothing shown is taken back', `has a fork or a gap in its log at segment ${odd.position}`)
  const ruling = referee(
    battle,
    row.created_at,
    segments.map(({ body }) => body),
  )
  const outcome = checkOutcome(battle, rows, ruling, flag)

  for (const { position, hp } of battle.views) {
    if (same(hp, ruling.hpAt[position])) continue
    flag(
      'nothing shown is taken back',
      `showed HP ${hp} at segment ${position}, and the log says ${ruling.hpAt[position]}`,
    )
  }
  const paidTo = indexBy(rows.ledger, 'player_id')
  for (const transcript of battle.transcripts) {
    checkTranscript(transcript, { ruling, outcome, paid: paidTo(transcript.player) as never }, flag)
  }
  checkPayout(battle, rows, ruling, flag)
}

function checkOutcome(battle: BattleRecord, { battles: [row], outcomes }, ruling: Ruling, flag: Flag) {
  if (outcomes.length === 0) {
    flag('every battle ends', `has no outcome, and is ${row.status}`)
    return undefined
  }
  if (outcomes.length > 1) flag('one outcome', `was closed ${outcomes.length} times`)
  const { outcome } = JSON.parse(outcomes[0].verdict)
  for (const named of [...battle.outcomes, JSON.parse(row.outcome)]) {
    if (!same(named, outcome))
      flag('one outcome', `ended as ${show(outcome)}, and the API gives ${show(named)}`)
  }
  if (!same(outcome, ruling.outcome)) {
    flag('the first lethal hit wins', `ended as ${show(outcome)}, and its log says ${show(ruling.outcome)}`)
  }
  // Both times are the shard's, whose clock no fault touches.
  const earlyMs = row.created_at + battle.request.config.durationMs - outcomes[0].closed_at
  if (outcome.reason === 'timeout' && earlyMs > BELIEVED_SKEW_MS) {
    flag('the first lethal hit wins', `timed out ${earlyMs} ms early`)
  }
  return outcome
}

function checkPayout({ attacks }: BattleRecord, { ledger, results }, ruling: Ruling, flag: Flag) {
  const [paidTo, resultsOf] = [indexBy(ledger, 'player_id'), indexBy(results, 'player_id')]
  const named = [...ledger, ...results].map((row: Row) => row.player_id)
  for (const player of new Set([...Object.keys(attacks), ...named])) {
    const owed = player in attacks ? ruling.owedTo(player) : []
    const [due, paid] = [listItems(owed), listItems(paidTo(player) as never)]
    if (due !== paid) flag('exactly once', `owes ${player} ${due}, and paid ${paid}`)
    const seat = ruling.seats.get(player)
    const expected = ruling.outcome && (seat || owed.length > 0) ? [seat?.total ?? 0] : []
    const recorded = resultsOf(player).map(({ contribution }) => contribution)
    if (!same(recorded, expected)) {
      flag('exactly once', `has results ${show(recorded)} for ${player}, and the log says ${show(expected)}`)
    }
  }
}
