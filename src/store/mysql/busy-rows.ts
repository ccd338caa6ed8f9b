import { setTimeout as sleep } from 'node:timers/promises'
import { LasthitError } from '../../protocol/errors.js'
import { errnoOf } from './errors.js'

const FIRST_PAUSE_MS = 2
const MAX_PAUSE_MS = 250

/** Another transaction holds a row that was asked for with `NOWAIT`. */
export class RowBusy extends LasthitError {
  constructor(what: string) {
    super('unavailable', `${what} is locked by another transaction.`)
  }
}

/** MariaDB calls it a time-out. */
export function isNoWaitRefusal(error: unknown): boolean {
  return [1205, 3572].includes(errnoOf(error) ?? 0)
}

/**
 * Tries `work` again while it fails with `RowBusy`. A frozen node keeps its rows for seconds, and whoever waited for
 * them inside MySQL would hold a connection and their own locks all that time, and so hold up everybody else.
 */
export async function retryWhileBusy<T>(patienceMs: number, work: () => Promise<T>): Promise<T> {
  // Only the pauses count, since a try may first have queued for a long time.
  let leftMs = patienceMs
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(1.5 * pauseMs, MAX_PAUSE_MS)) {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof RowBusy) || leftMs <= 0) throw error
    }
    leftMs -= pauseMs
    await sleep(pauseMs * (0.5 + Math.random()))
  }
}
