import { draftBattle } from '../../../src/battle/definition.js'
import { Fold } from '../../../src/battle/fold/fold.js'
import { attemptOne } from '../../../src/battle/fold/time-limit.js'

/** A fold of a battle that was created at stamp 0. */
export function newFold(rules, request = {}, seed = 'seed') {
  return new Fold(rules, { ...draftBattle('b', request, rules), createdAt: 0, seed })
}

export const segmentOf = (...batches) => JSON.stringify({ format: 2, batches })

/** Folds batches as their writer does. Returns the effects, and the segment as `body`. */
export function write(fold, batches, more = {}) {
  const raw = batches.map(([node, serial, stamp, list]) => ({
    node,
    serial,
    stamp,
    commands: JSON.stringify(list),
  }))
  const body = attemptOne(fold.drafting({ batches: raw, outages: [], ...more }))
  return { ...fold.apply(body), body }
}
