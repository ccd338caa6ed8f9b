// A test's hooks have no time limit, so that a debugger can stop in them.
import type { Definition } from '../battle/definition.js'
import { Fold } from '../battle/fold/fold.js'
import type { RawBatch } from '../battle/fold/log-format.js'
import type { Effects } from '../battle/fold/replies.js'
import type { Rules } from '../rules/rules.js'

export function untimedFold(rules: Rules, definition: Definition, saved?: string): Fold {
  return new Fold(rules, definition, saved, (_, work) => work())
}

/** Folds a batch as the node that writes it would. */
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
