import { z } from 'zod'
import { readBattle, type StoredBattle } from '../../battle/battle-rows.js'
import type { RuleBook } from '../../engine/rule-book.js'
import { LasthitError } from '../../protocol/errors.js'
import { outcomeSchema } from '../../protocol/messages.js'
import type { Shards } from '../../store/mysql/shards.js'
import { compareWithLog } from '../audit/outcome.js'
import { loggedOrderSchema, readHistory } from './history.js'

export const replaySchema = z.object({
  battle: z.string(),
  rules: z.string(),
  version: z.int(),
  segments: z.int(),
  orders: z.array(loggedOrderSchema),
  outcome: outcomeSchema.nullable().describe('The stored one; null if the battle has not closed.'),
  difference: z.string().nullable().describe('How the log disagrees with what is stored; null if it agrees.'),
})
export type Replay = z.infer<typeof replaySchema>

/** Folds a battle from its first segment, and compares the result with its stored outcome and grants. */
export async function replayBattle(shards: Shards, rules: RuleBook, id: string): Promise<Replay> {
  const shard = shards.of(id)
  const stored = await readBattle(shard, id)
  const { definition, verdict } = stored
  checkReplayable(stored, rules)
  const { segments, orders, fault } = await readHistory(shard, rules, stored)
  const difference = verdict
    ? await compareWithLog(shard, rules, stored, verdict)
    : fault && `its log does not fold: ${fault}`
  const outcome = verdict?.outcome ?? null
  return {
    battle: id,
    rules: definition.rules,
    version: definition.version,
    segments,
    orders,
    outcome,
    difference,
  }
}

function checkReplayable({ definition, verdict, pruned }: StoredBattle, rules: RuleBook): void {
  if (pruned) throw new LasthitError('log_pruned', 'The battle’s log is pruned. Only its outcome is kept.')
  if (verdict?.outcome.reason !== 'void') rules.pinnedBy(definition)
}
