import { setTimeout as sleep } from 'node:timers/promises'
import type { BattlePlayer } from '../../src/client/index.js'
import { type Cast, castAction } from './cast.js'
import type { Action, BattleRecord, Transcript } from './checker/record.js'
import type { Dice } from './dice.js'

export type Device = ReturnType<typeof createDevice>

/** Acts do not wait for acks, so an outage finds several in flight. */
const MAX_UNANSWERED = 8

/** One session of one player. `left` resolves if everyone leaves the battle. */
export function createDevice(
  { client, transcript, left }: { client: BattlePlayer; transcript: Transcript; left: Promise<void> },
  { cast, record, ordersGiven }: { cast: Cast; record: BattleRecord; ordersGiven: Promise<unknown> },
  dice: Dice,
) {
  const granted = new Promise((resolve) => {
    client.on('granted', resolve)
    client.on('error', resolve)
  })
  const unanswered = new Set<Promise<unknown>>()
  let contributed = false

  function act(action: Action) {
    const answer = client
      .act(action)
      .then(
        ({ result }) => {
          contributed ||= Boolean(result)
        },
        () => {},
      )
      .finally(() => unanswered.delete(answer))
    unanswered.add(answer)
  }

  /** In these battles every contribution earns something, unless an operator steps in. */
  async function expectsGrant() {
    if (!contributed || !['killed', 'timeout'].includes(client.outcome?.reason)) return false
    await ordersGiven
    return !record.orders.some(({ order, reply }) => order.player === transcript.player && !reply?.body.error)
  }

  async function play() {
    await client.ready.catch(() => {})
    for (await sleep(dice.between(0, cast.actEveryMs)); !client.outcome && client.status !== 'closed'; ) {
      if (unanswered.size < MAX_UNANSWERED) act(castAction(dice, cast.plan))
      await sleep(dice.between(0, 2 * cast.actEveryMs))
    }
    await Promise.all(unanswered)
    if (await expectsGrant()) await Promise.race([granted, left])
    client.close()
  }

  return {
    record,
    transcript,
    act,
    play,
    isLive: () => client.status === 'live' && !client.outcome && !client.clock.paused,
  }
}
