import { setTimeout as sleep } from 'node:timers/promises'
import type { Backend } from './backend.js'
import type { Cast } from './cast.js'
import type { BattleRecord } from './checker/record.js'
import type { Crowd } from './crowd.js'
import type { NodeError } from './node-errors.js'

const AGAIN_MS = 500
/** In this time another node may take a parked battle up. */
const PATIENCE_MS = 2000

/** Gives a battle its orders, even if the players have left, so that none stays paused. */
export async function giveOrders(call: Backend, record: BattleRecord, script: Cast['orders']) {
  for (const { afterMs, order } of script) {
    await sleep(afterMs)
    const given: BattleRecord['orders'][number] = { order }
    const { kind, ...body } = order
    const path = `/v1/battles/${record.id}`
    record.orders.push(given)
    for (; ; await sleep(AGAIN_MS)) {
      const reply = await call('POST', `${path}/${kind}`, body, { 'idempotency-key': order.reason })
      if (reply.body.error?.code !== 'battle_parked') given.reply = reply
      // A battle that ended under other rules takes no orders, and can't say that it is over.
      if (given.reply || (await call('GET', path)).body.outcome) break
    }
  }
}

/** Voids each battle that is parked for a loop, or whose log the right rules reject. The checker judges each void. */
export async function voidWhatCannotGoOn(
  call: Backend,
  readErrors: () => NodeError[],
  crowd: Crowd,
  signal: AbortSignal,
) {
  const dueAt = new Map<string, number>()
  for (; !signal.aborted; await sleep(AGAIN_MS)) {
    for (const { msg, battle, cause, release } of readErrors()) {
      const hopeless = cause === 'loop' || (cause === 'other answers' && release !== 'changed')
      if (msg === 'battle parked' && hopeless && !dueAt.has(battle))
        dueAt.set(battle, performance.now() + PATIENCE_MS)
    }
    for (const [id, atMs] of dueAt) {
      if (performance.now() < atMs) continue
      const { status, body } = await call('POST', `/v1/battles/${id}/void`, { reason: 'no rules fit' })
      const code = body.error?.code
      if (code === 'not_parked') continue
      // Nodes turn the players of an ended battle away for as long as their rules reject its log.
      if (code === 'battle_over') crowd.desert(id)
      else if (status !== 200) throw new Error(`Voiding ${id} gave ${JSON.stringify(body)}`)
      dueAt.set(id, Number.POSITIVE_INFINITY)
    }
  }
}
