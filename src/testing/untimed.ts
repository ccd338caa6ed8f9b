// A test's hooks have no time limit, so that a debugger can stop in them.
import type { Definition } from '../engine/definition.js'
import { Fold } from '../engine/fold.js'
import type { RawBatch } from '../engine/log-format.js'
import type { Effects } from '../engine/replies.js'
import { callWithoutLimit } from '../engine/time-limit.js'
import type { Rules } from '../rules/rules.js'

export function untimedFold(rules: Rules, definition: Definition, saved?: string): Fold {
  return new Fold(rules, definition, saved, callWithoutLimit)
}

/** Folds a batch as the node that writes it would. `attemptOne` reads the clock, which the rules would be blamed for. */
export function writeUntimed(fold: Fold, batch: RawBatch): Effects {
  const { quickly, carefully } = fold.drafting({ batches: [batch], outages: [] })
  let body: string
  try {
    body = quickly()
  } catch {
    body = carefully()
  }
  return fold.apply(body)
}
