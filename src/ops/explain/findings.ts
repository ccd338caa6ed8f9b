import { z } from 'zod'
import { quoted } from '../audit/report.js'
import { describeCorrection } from './corrections.js'
import { describeCost } from './costs.js'
import type { BattleRecord, Evidence, Payment } from './evidence.js'

export const findingSchema = z.object({
  code: z.enum([
    ...(['paid', 'reversed', 'pending', 'missing', 'missed_tier', 'team_lost', 'no_reward'] as const),
    ...(['beaten', 'too_late', 'never_arrived', 'refused', 'not_joined', 'kicked'] as const),
    ...(['running', 'parked', 'cancelled', 'void', 'outage', 'unknown'] as const),
    ...(['cost', 'refund', 'corrected'] as const),
  ]),
  text: z.string(),
})
export type Finding = z.infer<typeof findingSchema>

/** All that the evidence shows, in plain words. The first is what best answers "I got nothing". */
export function findingsOf(player: string, { record, payment }: Evidence): [Finding, ...Finding[]] {
  const paid = paidFinding(record, payment)
  const reversed = reversalFinding(payment)
  const corrected = correctionFinding(payment)
  const costs = payment.costs.map(
    (cost): Finding => ({ code: cost.status === 'returned' ? 'refund' : 'cost', text: describeCost(cost) }),
  )
  if (!record)
    return [
      reversed ?? corrected ?? paid ?? { code: 'unknown', text: 'The battle’s shard can’t be reached.' },
      ...costs,
    ]
  const { outcome, end, team, award, play } = record
  const missed = (award?.missed ?? []).map(
    ({ tier, why }): Finding => ({ code: 'missed_tier', text: `Missed the ${quoted(tier)} reward: ${why}.` }),
  )
  const nothing: Finding = { code: 'no_reward', text: 'The outcome grants this player nothing.' }
  const won = outcome?.winner === player || end?.by === player
  const late = won ? undefined : lateFinding(record)
  const action = won || late ? undefined : actionFinding(record)
  // For someone who played, that a further hit never came says the least. For someone who did not, the most.
  const saysLeast = action?.code === 'never_arrived' && play?.last
  const [first = nothing, ...rest] = [
    stateFinding(record),
    debtFinding(record, payment),
    reversed,
    corrected,
    play?.kicked ? kickFinding(record) : undefined,
    // Nearly everyone has an action under way when a war ends, which says little to its winners.
    ...(team !== null && team === outcome?.winningTeam ? [paid, late] : [late, paid]),
    defeatFinding(record),
    ...(saysLeast ? [...missed, action] : [action, ...missed]),
    outcome && !award?.grants.length ? nothing : undefined,
  ].filter((finding) => finding !== undefined)
  return [first, ...rest, ...costs, ...outageFindings(record)]
}

const OUTAGES = {
  redis: 'Redis was away',
  mysql: 'The battle’s shard was away',
  stall: 'The battle could not commit',
  parked: 'The battle was parked',
}

function outageFindings({ outages }: BattleRecord): Finding[] {
  return outages.map(({ from, to, cause }) => ({
    code: 'outage',
    text: `${OUTAGES[cause]} from ${from} to ${to}. The battle’s clock stood still meanwhile.`,
  }))
}

function listOf(grants: Payment['grants']): string {
  return grants.map(({ item, amount, tier }) => `${amount} ${quoted(item)} (${tier})`).join(', ')
}

function paidFinding(record: BattleRecord | null, payment: Payment): Finding | undefined {
  const { paidAt, grants, shardName, reachable } = payment
  if (paidAt) return { code: 'paid', text: `Paid ${listOf(grants)} at ${paidAt}, on ${shardName}.` }
  const owed = record?.award?.grants ?? []
  if (reachable || owed.length === 0 || !record?.paidInFull) return undefined
  return { code: 'paid', text: `Paid ${listOf(owed)}. The time is on ${shardName}, which can’t be reached.` }
}

function reversalFinding({ reversals }: Payment): Finding | undefined {
  const lines = reversals.map((one) => `${listOf([one])} was taken back at ${one.at}: ${quoted(one.reason)}.`)
  return lines.length > 0 ? { code: 'reversed', text: lines.join(' ') } : undefined
}

function correctionFinding({ corrections }: Payment): Finding | undefined {
  if (corrections.length === 0) return undefined
  return { code: 'corrected', text: corrections.map(describeCorrection).join(' ') }
}

function debtFinding({ award, paidInFull }: BattleRecord, payment: Payment): Finding | undefined {
  const { paidAt, shardName, reachable } = payment
  if (!award?.grants.length || paidAt || (paidInFull && !reachable)) return undefined
  const owed = listOf(award.grants)
  if (paidInFull)
    return { code: 'missing', text: `${owed} was delivered, but ${shardName} lacks it. Run lasthit audit.` }
  const why = reachable
    ? 'which answers; if this lasts, the nodes’ logs say why delivery fails'
    : 'which can’t be reached to confirm it'
  return {
    code: 'pending',
    text: `${owed} is pending on ${shardName}, ${why}. Delivery is retried until it is paid.`,
  }
}

function stateFinding({ status, outcome, end, orders }: BattleRecord): Finding | undefined {
  if (status === 'parked')
    return { code: 'parked', text: 'The battle is parked by a fault. It pays once its rules are mended.' }
  if (!outcome) return { code: 'running', text: `The battle is ${status}, so nothing is owed yet.` }
  if (outcome.reason !== 'cancelled' && outcome.reason !== 'void') return undefined
  const [kind, done] = outcome.reason === 'void' ? ['void', 'voided'] : ['cancel', 'cancelled']
  const order = orders.find((one) => one.kind === kind)
  const why = order ? `: ${quoted(order.reason)}` : ''
  return { code: outcome.reason, text: `An operator ${done} the battle at ${end?.at}${why}.` }
}

function kickFinding({ orders }: BattleRecord): Finding {
  const order = orders.find(({ kind, refused }) => kind === 'kick' && !refused)
  return {
    code: 'kicked',
    text: `An operator removed this player at ${order?.at}: ${quoted(order?.reason ?? '')}.`,
  }
}

function defeatFinding({ team, outcome, play }: BattleRecord): Finding | undefined {
  const winners = outcome?.winningTeam ?? team
  if (team === null || winners === null || winners === team || play?.joined === false) return undefined
  return { code: 'team_lost', text: `This player’s team, ${quoted(team)}, lost to ${quoted(winners)}.` }
}

function lateFinding({ late, end, outcome }: BattleRecord): Finding | undefined {
  if (!late || !end) return undefined
  const gap =
    late.source === 'node'
      ? `was refused ${late.byMs} ms later`
      : late.byMs > 0
        ? `is in the log ${late.byMs} ms later`
        : 'is behind it in the log, with the same time stamp'
  if (end.by !== null) {
    const text = `The hit by ${quoted(end.by)} came first, and ended the battle at ${end.at}. This player’s action ${gap}.`
    return { code: 'beaten', text }
  }
  const ending = outcome?.reason === 'timeout' ? 'The battle timed out' : 'The battle ended'
  return { code: 'too_late', text: `${ending} at ${end.at}. This player’s action ${gap}.` }
}

function actionFinding({ play, end }: BattleRecord): Finding | undefined {
  if (!play) return undefined
  const { joined, last } = play
  if (!joined) return { code: 'not_joined', text: 'This player was never admitted to the battle.' }
  if (!last) return { code: 'never_arrived', text: 'This player joined, but no action of theirs arrived.' }
  if (last.error) {
    const { code, message } = last.error
    const text = `This player’s last action, at ${last.at}, was refused: ${code}${message ? ` (${message})` : ''}.`
    return { code: 'refused', text }
  }
  if (!end?.by) return undefined
  const earlierMs = Date.parse(end.at) - Date.parse(last.at)
  const text = `This player’s last action counted, ${earlierMs} ms before ${quoted(end.by)} ended the battle at ${end.at}. No later one arrived.`
  return { code: 'never_arrived', text }
}
