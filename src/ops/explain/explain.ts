import { z } from 'zod'
import { LATE_LIMIT_MS } from '../../battle/connections/visit-recorder.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { LasthitError } from '../../protocol/errors.js'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { UnreachableShards, unreachableSchema } from '../unreachable-shards.js'
import { type Evidence, evidenceSchema } from './evidence.js'
import { type Finding, findingSchema, findingsOf } from './findings.js'
import { gatherEvidence } from './gather.js'
import { isoOf } from './history.js'
import { findBattles } from './search.js'

const DAY_MS = 24 * 60 * 60 * 1000

export const explainQuerySchema = z.strictObject({
  at: z.iso
    .datetime({ offset: true, error: 'must be a time with an offset, such as 2027-01-15T21:00:00+09:00' })
    .optional()
    .describe('Roughly when it happened; now if left out.'),
  withinMs: z.coerce
    .number()
    .int()
    .min(1)
    .max(366 * DAY_MS)
    .default(DAY_MS)
    .describe('How far to look on either side.'),
  battle: idSchema.optional().describe('This battle alone, whenever it was.'),
  limit: z.coerce.number().int().min(1).max(50).default(5),
})
export type ExplainQuery = z.infer<typeof explainQuerySchema>

export const explanationSchema = z.object({
  player: z.string(),
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  battles: z
    .array(
      z.object({
        battle: z.string(),
        verdict: findingSchema.shape.code.describe('The code of the first finding.'),
        findings: z.array(findingSchema),
        caveats: z.array(z.string()).describe('What the evidence can’t tell.'),
        evidence: evidenceSchema,
      }),
    )
    .describe('Nearest to the time first.'),
  more: z.boolean().describe('The span holds more battles than the limit.'),
  unavailableShards: unreachableSchema.describe('Battles and payments on these shards may be missing.'),
})
export type Explanation = z.infer<typeof explanationSchema>

/** Says what a player got from each of their battles around a time, and why. */
export async function explainPlayer(
  shards: Shards,
  rules: RuleBook,
  player: string,
  { at: when, withinMs, battle: only, limit }: ExplainQuery,
): Promise<Explanation> {
  const at = when === undefined ? Date.now() : Date.parse(when)
  const unreachable = new UnreachableShards()
  const search = { player, at, withinMs, limit: limit + 1 }
  const ids = only === undefined ? await findBattles(shards, unreachable, search) : [only]
  const battles: Explanation['battles'] = []
  for (const battle of ids.slice(0, limit)) {
    const evidence = await gatherEvidence(shards, rules, unreachable, battle, player).catch((error) => {
      // A host may have paid for a battle that was never created, and has the cost back.
      if (only !== undefined || (error as LasthitError).code !== 'battle_not_found') throw error
    })
    if (!evidence) continue
    const findings = findingsOf(player, evidence)
    battles.push({
      battle,
      verdict: findings[0].code,
      findings,
      caveats: caveatsOf(evidence, findings),
      evidence,
    })
  }
  const span = { from: isoOf(at - withinMs), to: isoOf(at + withinMs) }
  return { player, ...span, battles, more: ids.length > limit, unavailableShards: unreachable.list }
}

function caveatsOf({ record }: Evidence, findings: readonly Finding[]): string[] {
  if (!record) return ['The outcome and the log are on a shard that can’t be reached.']
  const unseen = 'which actions of this player arrived, or how they were answered'
  const has = (code: Finding['code']): boolean => findings.some((finding) => finding.code === code)
  return [
    record.log === 'pruned' && `The log is pruned, so nothing tells ${unseen}, or an operator’s reasons.`,
    record.log === 'broken' && `The log does not fold, so nothing tells ${unseen}.`,
    record.log === 'rules_unavailable' &&
      `Without ${record.rules}, version ${record.version}, nothing tells ${unseen}. Pass a --config that has it.`,
    (has('beaten') || has('too_late')) &&
      'The rules never ran the late action, so nothing tells whether it would have been lethal.',
    (has('beaten') || has('too_late')) &&
      record.late?.source === 'node' &&
      'The gap is by the clock of the node that refused the action, which may have held it for a moment.',
    has('never_arrived') &&
      `A hit that was never sent looks the same as one lost on the way, one held by a node that died, or one over ${LATE_LIMIT_MS / 60_000} minutes late.`,
  ].filter((caveat) => caveat !== false)
}
