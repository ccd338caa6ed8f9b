import type { StoredBattle } from '../../battle/battle-rows.js'
import { foldFromStart, readLog } from '../../battle/log/log-rows.js'
import { stampOfVoid } from '../../engine/logged-void.js'
import { faultOf, isParked, orPark } from '../../engine/parking.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { Verdict } from '../../engine/verdict.js'
import { LasthitError } from '../../protocol/errors.js'
import { canonicalJson } from '../../protocol/json.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type AuditReport, quoted } from './report.js'

/** Folds a battle's log from its start, and says how the result differs from its outcome; null if it does not. */
export async function compareWithLog(
  shard: Shard,
  rules: RuleBook,
  { definition }: StoredBattle,
  verdict: Verdict,
): Promise<string | null> {
  if (verdict.outcome.reason === 'void')
    return (await logHasVoid(shard, definition.id)) ? null : 'its log has no void'
  try {
    const fold = await foldFromStart(shard, rules.pinnedBy(definition), definition)
    if (!fold.ended) return 'its log has no ending'
    const expected = orPark(() => fold.verdict())
    const parts = Object.keys(expected) as (keyof Verdict)[]
    const part = parts.find((key) => canonicalJson(expected[key]) !== canonicalJson(verdict[key]))
    if (part === 'outcome')
      return `its log gives ${JSON.stringify(expected.outcome)}, not ${JSON.stringify(verdict.outcome)}`
    return part ? `its log gives other ${part}` : null
  } catch (error) {
    if (isParked(error)) return `its log does not fold: ${faultOf(error)}`
    throw error
  }
}

export async function auditOutcome(
  shard: Shard,
  rules: RuleBook,
  stored: StoredBattle,
  verdict: Verdict,
  report: AuditReport,
): Promise<void> {
  if (stored.pruned) return
  const battle = `battle ${quoted(stored.definition.id)}`
  try {
    const difference = await compareWithLog(shard, rules, stored, verdict)
    if (difference) report.breaches.push(`the outcome of ${battle} is wrong: ${difference}`)
  } catch (error) {
    if (!(error instanceof LasthitError && error.code === 'rules_unavailable')) throw error
    const { rules: name, version } = stored.definition
    report.notes.push(
      `${battle} was not checked against its log: pass a --config with ${name}, version ${version}`,
    )
  }
}

async function logHasVoid(shard: Shard, id: string): Promise<boolean> {
  for await (const { body } of readLog(shard, id, 0)) if (stampOfVoid(body) !== undefined) return true
  return false
}
