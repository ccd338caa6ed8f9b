import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { readBattle } from '../../battle/battle-rows.js'
import { readLog } from '../../battle/log/log-rows.js'
import type { BattleParts } from '../../battle/parts.js'
import { type Command, directBatch, encodeSegment } from '../../engine/log-format.js'
import { stampOfVoid } from '../../engine/logged-void.js'
import type { EndMark } from '../../engine/state.js'
import { voidVerdict } from '../../engine/verdict.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { refusalOf } from './give-order.js'

/** Longer than a dead closer's mutex lasts. */
const GIVE_UP_MS = 8000
const AGAIN_MS = 200

/** Ends a parked battle with no winner and no grants. It runs no rules, and is safe to repeat. */
export async function voidBattle(parts: BattleParts, id: string, reason: string): Promise<void> {
  const shard = parts.shards.of(id)
  const deadline = performance.now() + GIVE_UP_MS
  const { definition, status, verdict: stored, shardNow } = await readBattle(shard, id)
  if (!stored && status !== 'parked')
    throw new LasthitError('not_parked', 'Only a parked battle can be voided. Cancel this one instead.')

  let verdict = stored ?? undefined
  let end: EndMark | undefined
  while (!verdict) {
    if (performance.now() > deadline)
      throw new LasthitError('unavailable', 'The battle could not be closed. Void it again.')
    end ??= await logVoid(parts, shard, id, reason, shardNow)
    const mark = end
    verdict = mark && (await parts.closer.attempt(definition, () => voidVerdict(mark)))
    if (!verdict) await sleep(AGAIN_MS)
  }
  // Mended rules may have closed it first.
  if (verdict.outcome.reason !== 'void') throw refusalOf('battle_over')
  if (!stored) parts.log.warn({ battle: id, kind: 'void', reason }, 'order obeyed')
}

/** Where the log has its void, written now or by an earlier try; undefined if another writer came between. */
async function logVoid(
  { homeOf }: BattleParts,
  shard: Shard,
  id: string,
  reason: string,
  shardNow: () => number,
): Promise<EndMark | undefined> {
  const markAt = (position: number, stamp: number): EndMark => ({ position, stamp, player: null, seq: null })
  let last = 0
  for await (const { position, body } of readLog(shard, id, 0)) {
    last = position
    const stamp = stampOfVoid(body)
    if (stamp !== undefined) return markAt(position, stamp)
  }
  const command: Command = ['order', randomUUID(), 0, { kind: 'void', reason }]
  const stamp = shardNow()
  const body = encodeSegment({}, [directBatch(last + 1, stamp, [command])])
  return (await homeOf(id).writer.append(id, last + 1, body)) ? markAt(last + 1, stamp) : undefined
}
