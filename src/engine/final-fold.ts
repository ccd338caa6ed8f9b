import { z } from 'zod'
import type { Rules } from '../rules/rules.js'
import type { Definition } from './definition.js'
import { Fold } from './fold.js'
import { initialState, saveState } from './state.js'
import type { Verdict } from './verdict.js'

/** An ended fold made from the outcome alone, for a battle whose log is pruned or void. It runs no rules. */
export function finalFold(definition: Definition, { state: view, end, timeMs, outcome }: Verdict): Fold {
  const never = (): never => {
    throw new Error('the battle is over')
  }
  const { rules: name, version } = definition
  const hooks = { setup: never, act: never, outcome: never, view: () => view }
  const rules: Rules = { name, version, config: z.never(), action: z.never(), ...hooks }
  const start = initialState(definition)
  const world = { ...start.world, endReason: outcome.reason }
  return new Fold(
    rules,
    definition,
    saveState({ ...start, position: end.position, nowMs: timeMs, endMark: end, world }),
  )
}
