import pLimit from 'p-limit'
import { LasthitError } from '../protocol/errors.js'

export type InTurn = <T>(work: () => Promise<T>) => Promise<T>

/** For heavy requests, on a node that has live battles to serve. `what` names them in the refusal. */
export function takingTurns(what: string, { atOnce, waiting }: { atOnce: number; waiting: number }): InTurn {
  const limit = pLimit(atOnce)
  return async (work) => {
    if (limit.activeCount + limit.pendingCount >= atOnce + waiting)
      throw new LasthitError('rate_limited', `Too many ${what} are waiting on this node.`)
    return limit(work)
  }
}
