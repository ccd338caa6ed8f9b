import { MAX_DURATION_MS } from '../protocol/limits.js'
import { type Order, unknownFormat } from './log-format.js'
import type { Reply } from './replies.js'
import { dropped, type Seats } from './seats.js'
import type { FoldState } from './state.js'

/** Carries out an operator's order once per ID. Returns the code that it was refused with, or null. */
export function obey(
  state: FoldState,
  seats: Seats,
  id: string,
  order: Order,
  replies: Reply[],
): string | null {
  const earlier = state.orders.get(id)
  if (earlier !== undefined) return earlier
  if (state.world.endReason !== null) return 'battle_over'
  const refusal = carryOut(state, seats, order, replies)
  state.orders.set(id, refusal)
  return refusal
}

function carryOut(state: FoldState, seats: Seats, order: Order, replies: Reply[]): string | null {
  switch (order.kind) {
    case 'cancel':
    case 'void':
      state.world.endReason = order.kind === 'void' ? 'void' : 'cancelled'
      return null
    case 'pause':
    case 'resume': {
      const cause = order.maintenance ? 'maintenance' : 'operator'
      state.pausedFor = state.pausedFor.filter((other) => other !== cause)
      if (order.kind === 'pause') state.pausedFor.push(cause)
      if (order.maintenance) state.maintenanceMessage = order.message
      state.paused = state.pausedFor.length > 0
      return null
    }
    case 'extend':
      if (state.deadlineMs + order.byMs > MAX_DURATION_MS) return 'too_long'
      state.deadlineMs += order.byMs
      return null
    case 'kick': {
      const seat = seats.seatOf(order.player)
      if (!seat) return 'player_not_found'
      seat.player.kicked = true
      const { node, link } = seat
      const refusal = seats.bar(order.player)
      if (node !== null && refusal) {
        replies.push(dropped(node, link, refusal))
        seats.leave(node, link, order.player)
      }
      return null
    }
    default:
      throw unknownFormat(`the order ${JSON.stringify((order as Order).kind)}`)
  }
}
