import { startClock } from './clock.js'
import { createCombat } from './combat.js'
import { createTill } from './costs.js'
import type { Action, Answer, Item, Order, Outcome, Plan } from './record.js'
import { createSeats } from './seats.js'

export type Ruling = ReturnType<typeof referee>

interface Terms {
  createdAt: number
  damageFactor: number
  /** Whether the stored outcome is a void. One that is in the log overrides an ending that was never stored. */
  storedAsVoid: boolean
}

/** What the protocol and the manual say that a log amounts to. */
export function referee(plan: Plan, segments: readonly string[], terms: Terms) {
  const { teams, config } = plan.request
  const clock = startClock(terms.createdAt, config.durationMs)
  const combat = createCombat(plan, terms.damageFactor)
  const table = createSeats()
  const till = createTill(plan)
  const hpAt = [[...combat.hp]]
  /** By its reason, each order and the code that it was refused with, or null. */
  const orders = new Map<string, { order: Order; refusal: string | null }>()
  /** The commands that the log blames on the rules, though they hold no loop. */
  const misblamed: unknown[] = []
  const batchesSeen = new Set<string>()
  let ending: { reason: string; killer?: string } | undefined

  function carryOut({ kind, byMs, player }: Order) {
    if (kind === 'cancel') ending = { reason: 'cancelled' }
    else if (kind === 'extend') clock.deadlineMs += byMs
    else if (kind !== 'kick') clock.paused = kind === 'pause'
    else if (teams || table.seats.has(player)) table.kick(player)
    else return 'player_not_found'
    return null
  }

  function answer(player: string, action: Action, payment, threw: boolean): Answer {
    if (clock.paused) return { error: { code: 'paused' } }
    if (payment?.code) return { error: { code: payment.code } }
    if (threw || action.type === 'loop') return { error: { code: 'rule_error' } }
    if (action.type === 'loop-later') return { result: null }
    const given = combat.act(player, action, clock.nowMs)
    if (!given.error) till.note(player, action.type, payment)
    if (combat.hp.includes(0)) ending = { reason: 'killed', killer: player }
    return given
  }

  function obey(node: string, command, threw: boolean) {
    const [type, player, link, detail, action] = command
    const payment = command[type === 'join' ? 4 : 5]
    const via = `${node} ${link}`
    const seat = table.seats.get(player)
    if (threw && action?.type !== 'loop' && !detail?.stats?.loops) misblamed.push(command)
    if (type === 'order') {
      if (!orders.has(detail.reason)) orders.set(detail.reason, { order: detail, refusal: carryOut(detail) })
    } else if (type === 'release') till.release(player, detail)
    else if (type === 'join') {
      if (!seat && till.isReleased(player, payment)) return
      if (!table.join(player, via, detail, threw)) return
      combat.enter(player)
      if (!seat) till.note(player, 'join', payment)
    } else if (seat?.via !== via) return
    else if (type === 'leave' || till.isReleased(player, payment)) seat.via = null
    else if (detail === seat.turns.length + 1) {
      seat.turns.push({ session: seat.session, action, answer: answer(player, action, payment, threw) })
    }
  }

  for (const body of segments) {
    const { batches, outages = [], threw = [] } = JSON.parse(body)
    const spans = outages.map(([from, until]) => ({ from, until }))
    let index = 0
    for (const [node, serial, stamp, commands] of batches) {
      const first = index
      index += commands.length
      if (commands[0]?.[3]?.kind === 'void' && (!ending || terms.storedAsVoid)) ending = { reason: 'void' }
      if (ending || batchesSeen.has(`${node} ${serial}`)) continue
      batchesSeen.add(`${node} ${serial}`)
      clock.advance(stamp, spans)
      if (clock.nowMs >= clock.deadlineMs) ending = { reason: 'timeout' }
      for (const [at, command] of commands.entries())
        if (!ending) obey(node, command, threw.includes(first + at))
    }
    hpAt.push([...combat.hp])
  }

  const pays = ending?.reason === 'killed' || ending?.reason === 'timeout'
  const ranking = [...combat.fighters.values()]
    .filter(({ player }) => !table.kicked.has(player))
    .sort((a, b) => b.contribution - a.contribution || a.lastCredit - b.lastCredit)

  function decide({ reason, killer = null }): Outcome {
    const [first, second] = combat.hp
    // Only crystals are hit here, so the guild with the higher score is the one with more HP left.
    if (!pays || !teams || first === second) return { reason, winner: killer, winningTeam: null }
    const side = first > second ? 0 : 1
    const best = ranking.find((fighter) => fighter.side === side)?.player ?? null
    return { reason, winner: killer ?? best, winningTeam: teams[side].id }
  }
  const outcome = ending && decide(ending)
  const contributionOf = (player: string) =>
    ranking.find((fighter) => fighter.player === player)?.contribution

  function owedTo(player: string): Item[] {
    if (!pays || table.kicked.has(player)) return []
    const team = teams?.find(({ players }) => players.includes(player))
    const tiers = player === outcome.winner ? ['winner'] : []
    if (contributionOf(player) > 0) tiers.push(teams || outcome.winner ? 'participation' : 'consolation')
    if (team && outcome.winningTeam === null) tiers.push('draw')
    else if (team) tiers.push(team.id === outcome.winningTeam ? 'victory' : 'defeat')
    return tiers.flatMap((tier) => config.rewards[tier])
  }

  return { outcome, hpAt, clock, table, till, orders, misblamed, contributionOf, owedTo }
}
