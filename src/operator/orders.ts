import { createHash, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Battles } from '../battle/battles.js'
import type { Order } from '../battle/fold/log-format.js'
import type { LiveBattle } from '../battle/live/live-battle.js'
import type { BattleParts } from '../battle/parts.js'
import { isUnavailable } from '../mysql/errors.js'
import { LasthitError } from '../protocol/errors.js'
import { canonicalJson } from '../protocol/json.js'
import { MAX_DURATION_MS } from '../protocol/limits.js'
import { within } from '../runtime/deadline.js'

const ORDER_MS = 10_000
const AGAIN_MS = 200
const UNCONFIRMED =
  'The log has not confirmed the order, which may yet take effect. Send it again with the same Idempotency-Key.'

const REFUSALS: Readonly<Record<string, string>> = {
  battle_over: 'The battle is over.',
  battle_parked: 'The battle is parked. Mend its rules, or void it.',
  player_not_found: 'That player is not in the battle.',
  too_long: `A battle may last ${MAX_DURATION_MS} ms.`,
}

export interface OperatorParts extends BattleParts {
  readonly battles: Battles
}

export function refusalOf(code: string): LasthitError {
  return new LasthitError(code, REFUSALS[code] ?? UNCONFIRMED)
}

/** A battle with all that any node has acknowledged. */
export async function openCurrent({ battles }: OperatorParts, id: string): Promise<LiveBattle> {
  const battle = await battles.open(id)
  await battle.catchUp()
  return battle
}

/** The same, but it waits out a short outage, so that an order sent before the deadline still finds the battle open. */
export async function openPatiently(parts: OperatorParts, id: string): Promise<LiveBattle> {
  const deadline = performance.now() + ORDER_MS
  for (;;) {
    try {
      return await openCurrent(parts, id)
    } catch (error) {
      if (!isUnavailable(error) || performance.now() > deadline) throw error
      await sleep(AGAIN_MS)
    }
  }
}

/** Resolves once the order is in the battle's log and obeyed. With the same `key` it is obeyed only once. */
export async function giveOrder(
  { log }: OperatorParts,
  battle: LiveBattle,
  order: Order,
  key: string = randomUUID(),
): Promise<void> {
  const digest = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 16)
  const prefix = `${digest(key)}.`
  const id = prefix + digest(canonicalJson(order))
  const earlier = await battle.read(() => [...battle.fold.state.orders.keys()])
  if (earlier.some((other) => other.startsWith(prefix) && other !== id))
    throw new LasthitError('key_conflict', 'This Idempotency-Key was used for another order to this battle.')

  const refusal = await within(ORDER_MS, battle.order(id, order), () => refusalOf('unavailable'))
  if (refusal !== null) throw refusalOf(refusal)
  log.info({ battle: battle.fold.definition.id, ...order }, 'order obeyed')
  // So that lists show it at once.
  await battle.bookmarks.saveProgress()
}
