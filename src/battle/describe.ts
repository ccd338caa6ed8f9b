import { z } from 'zod'
import type { Shards } from '../mysql/shards.js'
import type { Json } from '../protocol/json.js'
import { clockSchema, outcomeSchema } from '../protocol/messages.js'
import { Mirror } from '../protocol/patch.js'
import type { Battles } from './battles.js'
import { isParked } from './parking.js'
import { readBattle } from './store/battle-rows.js'
import { clockOf } from './summary.js'

export const statusSchema = z.enum(['scheduled', 'active', 'closing', 'ended', 'parked'])

export const battleSchema = z.object({
  id: z.string(),
  rules: z.string(),
  version: z.int(),
  event: z.string().nullable(),
  catalog: z
    .object({ id: z.string(), revision: z.int() })
    .nullable()
    .describe('The boss of the catalog that it was created from.'),
  status: statusSchema,
  createdAt: z.iso.datetime(),
  startsAt: z.iso.datetime(),
  clock: clockSchema.describe('As of the last entry in the log.'),
  config: z.unknown(),
  state: (z.unknown() as z.ZodType<Json>).describe('The public view; null while parked.'),
  outcome: outcomeSchema.nullable(),
})
export type BattleDescription = z.infer<typeof battleSchema>

/** A battle as it stands, with everything that any node has acknowledged. */
export async function describeBattle(
  shards: Shards,
  battles: Battles,
  id: string,
): Promise<BattleDescription> {
  const { definition, verdict, summary } = await readBattle(shards.of(id), id)
  const { rules, version, event, catalog, config, createdAt, startsAt } = definition
  const times = {
    createdAt: new Date(createdAt).toISOString(),
    startsAt: new Date(startsAt ?? createdAt).toISOString(),
  }
  const facts = { id, rules, version, event, catalog, ...times, config }
  if (verdict) {
    const clock = { ...summary.clock, timeMs: verdict.timeMs }
    return { ...facts, status: 'ended', clock, state: verdict.state, outcome: verdict.outcome }
  }
  try {
    const battle = await battles.open(id)
    await battle.catchUp()
    const { fold, finale } = battle
    return await battle.read((view) => {
      const { nowMs, paused, zeroStamp } = fold.state
      const inLobby = nowMs < 0 && (paused || Date.now() < zeroStamp)
      const outcome = fold.ended ? (finale.verdict?.outcome ?? null) : null
      const status = outcome ? 'ended' : fold.ended ? 'closing' : inLobby ? 'scheduled' : 'active'
      return { ...facts, status, clock: clockOf(fold), state: new Mirror(view).state, outcome }
    })
  } catch (error) {
    if (!isParked(error)) throw error
    return { ...facts, status: 'parked', clock: summary.clock, state: null, outcome: null }
  }
}
