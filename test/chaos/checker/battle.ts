import { isDeepStrictEqual as same } from 'node:util'
import { checkCosts } from './costs.js'
import { checkOrders } from './orders.js'
import { checkOutages } from './outages.js'
import type { BattleRecord, Breach, Flag, Span } from './record.js'
import { type Ruling, referee } from './referee.js'
import { indexBy, type Row, type Stored } from './stored.js'
import { checkTranscript, listItems, show } from './told.js'

type Rows = Pick<Stored, 'battles' | 'segments' | 'outcomes' | 'results' | 'ledger'> & { costs: Row[] }

/** A node believes a stamp that is this far ahead of its own clock. */
const BELIEVED_SKEW_MS = 2000
const CHANGED_DAMAGE_FACTOR = 2

/** Checks one battle, given its own rows. */
export function checkBattle(battle: BattleRecord, rows: Rows, troubles: readonly Span[], flag: Flag) {
  if (rows.battles.length === 0) {
    flag(battle.created ? 'nothing shown is taken back' : 'every battle ends', 'is on no shard')
    return
  }
  const segments = rows.segments.toSorted((a, b) => a.position - b.position)
  const odd = segments.find(({ position }, index) => position !== index + 1)
  if (odd) flag('nothing shown is taken back', `has a fork or a gap in its log at segment ${odd.position}`)
  // Either set of rules may have written the log, but one of them must account for everything.
  const [fewest] = (battle.releasesMet.includes('changed') ? [1, CHANGED_DAMAGE_FACTOR] : [1])
    .map((damageFactor) => breachesUnder(damageFactor, battle, { ...rows, segments }, troubles))
    .sort((a, b) => a.length - b.length)
  for (const { guarantee, what } of fewest) flag(guarantee, what)
}

function breachesUnder(damageFactor: number, battle: BattleRecord, rows: Rows, troubles: readonly Span[]) {
  const breaches: Breach[] = []
  const flag: Flag = (guarantee, what) => void breaches.push({ guarantee, what })
  const outcome = rows.outcomes[0] && JSON.parse(rows.outcomes[0].verdict).outcome
  const storedAsVoid = outcome?.reason === 'void'
  const bodies = rows.segments.map(({ body }) => body)
  const ruling = referee(battle, bodies, {
    createdAt: rows.battles[0].created_at,
    damageFactor,
    storedAsVoid,
  })

  checkOutcome(battle, rows, { ruling, outcome }, flag)
  if (storedAsVoid && damageFactor === 1 && !battle.looped)
    flag('every battle ends', 'had to be voided, though the rules that are deployed agree with its log')
  for (const command of ruling.misblamed)
    flag('the first lethal hit wins', `blames the rules for ${show(command)}, which they can answer`)
  // A parked battle's clock stops until its job runs, long after the fault has healed.
  if (!battle.parked) checkOutages(ruling.clock.leftOut, troubles, flag)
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
  checkOrders(battle, ruling, flag)
  checkPayout(battle, rows, ruling, flag)
  checkCosts(battle, rows.costs, ruling, flag)
  return breaches
}

function checkOutcome(
  battle: BattleRecord,
  { battles: [row], outcomes }: Rows,
  { ruling, outcome },
  flag: Flag,
) {
  if (!outcome) return flag('every battle ends', `has no outcome, and is ${row.status}`)
  if (outcomes.length > 1) flag('one outcome', `was closed ${outcomes.length} times`)
  for (const named of [...battle.outcomes, JSON.parse(row.outcome)]) {
    if (!same(named, outcome))
      flag('one outcome', `ended as ${show(outcome)}, and the API gives ${show(named)}`)
  }
  if (!same(outcome, ruling.outcome)) {
    flag('the first lethal hit wins', `ended as ${show(outcome)}, and its log says ${show(ruling.outcome)}`)
  }
  // The time of closing is the shard's, whose clock no fault touches.
  const earlyMs = ruling.clock.zeroStamp + ruling.clock.deadlineMs - outcomes[0].closed_at
  if (outcome.reason === 'timeout' && earlyMs > BELIEVED_SKEW_MS) {
    flag('the first lethal hit wins', `timed out ${earlyMs} ms early`)
  }
}

function checkPayout({ stats }: BattleRecord, { ledger, results }: Rows, ruling: Ruling, flag: Flag) {
  const [paidTo, resultsOf] = [indexBy(ledger, 'player_id'), indexBy(results, 'player_id')]
  const named = [...ledger, ...results].map((row: Row) => row.player_id)
  const hasResults = ruling.outcome && ruling.outcome.reason !== 'void'
  for (const player of new Set([...Object.keys(stats), ...named])) {
    const owed = ruling.owedTo(player)
    const [due, paid] = [listItems(owed), listItems(paidTo(player) as never)]
    if (due !== paid) flag('exactly once', `owes ${player} ${due}, and paid ${paid}`)
    if (ruling.table.kicked.has(player)) {
      if (resultsOf(player).some((row) => row.contribution > 0 || row.place !== null))
        flag('rankings add up', `ranks ${player}, who was kicked`)
      continue
    }
    const contribution = ruling.contributionOf(player)
    const expected = hasResults && (contribution !== undefined || owed.length > 0) ? [contribution ?? 0] : []
    const recorded = resultsOf(player).map((row) => row.contribution)
    if (!same(recorded, expected)) {
      flag('exactly once', `has results ${show(recorded)} for ${player}, and the log says ${show(expected)}`)
    }
  }
}
