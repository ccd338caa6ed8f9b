import { isDeepStrictEqual as same } from 'node:util'
import type { BattleRecord, Flag } from './record.js'
import type { Ruling } from './referee.js'
import { show } from './told.js'

/** Every order in a battle's log was given, and every reply to an order is true of the log. */
export function checkOrders({ orders }: BattleRecord, ruling: Ruling, flag: Flag) {
  for (const { order } of ruling.orders.values()) {
    if (!orders.some((given) => same(given.order, order)))
      flag('exactly once', `has the order ${show(order)}, which nobody gave`)
  }
  for (const { order, reply } of orders) {
    if (!reply) continue
    const logged = ruling.orders.get(order.reason)
    const truth = logged ? (logged.refusal ?? 'obeyed') : ruling.outcome ? 'battle_over' : 'no answer'
    const told = reply.body.error?.code ?? 'obeyed'
    // A void runs no rules, so nobody can say any more what became of an earlier try.
    if (told === truth || (told === 'battle_over' && ruling.outcome?.reason === 'void')) continue
    flag('nothing shown is taken back', `answered ${told} to ${show(order)}, and the log says ${truth}`)
  }
}
