import { z } from 'zod'
import { tickMsOf } from '../engine/definition.js'
import { isParked } from '../engine/parking.js'
import { clockOf } from '../engine/summary.js'
import { teamResultSchema, teamResultsOf } from '../engine/team-results.js'
import type { Verdict } from '../engine/verdict.js'
import { awardSchema } from '../protocol/awards.js'
import type { Json } from '../protocol/json.js'
import { clockSchema, outcomeSchema } from '../protocol/messages.js'
import { Mirror } from '../protocol/patch.js'
import type { Shards } from '../store/mysql/shards.js'
import { readBattle } from './battle-rows.js'
import type { Battles } from './battles.js'
import { anonymousVerdict } from './erasure/erased-players.js'

export const statusSchema = z.enum(['scheduled', 'active', 'closing', 'ended', 'parked'])

export const battleSchema = z.object({
  id: z.string(),
  rules: z.string(),
  version: z.int(),
  event: z.string().nullable(),
  host: z.string().nullable(),
  tags: z.array(z.string()),
  teams: z.array(teamResultSchema),
  catalog: z
    .object({ id: z.string(), revision: z.int() })
    .nullable()
    .describe('The boss of the catalog that it was created from.'),
  status: statusSchema,
  createdAt: z.iso.datetime(),
  startsAt: z.iso.datetime(),
  tickMs: z.int(),
  clock: clockSchema.describe('As of the last entry in the log.'),
  config: z.unknown(),
  state: (z.unknown() as z.ZodType<Json>).describe('The public view; null while parked.'),
  outcome: outcomeSchema.nullable(),
  awards: z.array(awardSchema).readonly().nullable().describe('Null until there is an outcome.'),
})
export type BattleDescription = z.infer<typeof battleSchema>

/** A battle as it stands, with everything that any node has acknowledged. */
export async function describeBattle(
  shards: Shards,
  battles: Battles,
  id: string,
): Promise<BattleDescription> {
  const stored = await readBattle(shards.of(id), id)
  const { definition, verdict, summary, tags, erased } = stored
  const { rules, version, event, host, catalog, config, createdAt, startsAt } = definition
  const times = {
    createdAt: new Date(createdAt).toISOString(),
    startsAt: new Date(startsAt ?? createdAt).toISOString(),
  }
  const facts = {
    id,
    rules,
    version,
    event,
    host,
    tags,
    catalog,
    ...times,
    tickMs: tickMsOf(definition),
    config,
  }
  const standing = (
    state: Json,
    final: Verdict | null,
  ): Pick<BattleDescription, 'state' | 'teams' | 'outcome' | 'awards'> => {
    const { outcome = null, awards = null } = final ?? {}
    return { state, teams: teamResultsOf(definition.teams, state, awards), outcome, awards }
  }
  if (verdict) {
    const clock = { ...summary.clock, timeMs: verdict.timeMs }
    return {
      ...facts,
      status: 'ended',
      clock,
      ...standing(anonymousVerdict(battles.rules, stored, verdict).state, verdict),
    }
  }
  try {
    const battle = await battles.open(id)
    // This node may not have heard of them yet.
    for (const player of erased) battles.hide({ battle: id, player })
    await battle.catchUp()
    const { fold, closing } = battle
    return await battle.read((view) => {
      const { nowMs, paused, zeroStamp } = fold.state
      const inLobby = nowMs < 0 && (paused || Date.now() < zeroStamp)
      const final = fold.ended ? closing.verdict : null
      const status = final ? 'ended' : fold.ended ? 'closing' : inLobby ? 'scheduled' : 'active'
      return {
        ...facts,
        status,
        clock: clockOf(fold),
        ...standing(new Mirror(fold.shown.forOutsiders(view)).state, final),
      }
    })
  } catch (error) {
    if (!isParked(error)) throw error
    return { ...facts, status: 'parked', clock: summary.clock, ...standing(null, null) }
  }
}
