import { draftBattle } from '../../../src/battle/definition.js'
import { Fold } from '../../../src/battle/fold/fold.js'

/** A fold of a battle that was created at stamp 0. */
export function newFold(rules, request = {}, seed = 'seed') {
  return new Fold(rules, { ...draftBattle('b', request, rules), createdAt: 0, seed })
}

export const segmentOf = (...batches) => JSON.stringify({ batches })
