import { createContext, Script } from 'node:vm'
import type { Rules } from '../rules/rules.js'

/** The longest that one call of one hook may take. */
export const HOOK_LIMIT_MS = 400
/** Setting a limit costs about 50 µs, so many calls share this one first. */
const SHARED_LIMIT_MS = 200
/** A hook that waits uses no CPU, and is given up after this many tries. With the shared one, they take a second. */
const MAX_TRIES = 2

const CALL = new Script('work()')
const CALLER = createContext({ work: null })

export class RunawayError extends Error {
  override readonly name = 'RunawayError'

  constructor(hook: string) {
    super(`the ${hook} hook did not return within ${HOOK_LIMIT_MS} ms, and was stopped`)
  }

  static isMessage(text: string | null): boolean {
    return /^the \w+ hook did not return within/.test(text ?? '')
  }
}

/** Calls one hook. `undo` takes back what an interrupted call has changed. */
export type CallHook = <T>(hook: string, work: () => T, undo?: () => void) => T

/** Work that can be done in two ways. `carefully` follows a `quickly` that threw or was interrupted anywhere. */
export interface Attempt<T> {
  /** It is known to return, and needs no time limit. */
  readonly bounded?: boolean
  quickly(): T
  carefully(): T
}

/** Interrupts `work` once the time is up, wherever it is. Not even its `finally` blocks run. */
function runFor(limitMs: number, work: () => void): void {
  CALLER.work = work
  try {
    CALL.runInContext(CALLER, { timeout: limitMs, displayErrors: false })
  } catch (error) {
    if ((error as NodeJS.ErrnoException | null)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
  } finally {
    CALLER.work = null
  }
}

/** The time also runs out on a node that is frozen or starved, so a hook is blamed only for the CPU that it used. */
export const callWithinLimit: CallHook = (hook, work, undo) => {
  const before = process.cpuUsage()
  for (let tries = 1; ; tries++) {
    const results: ReturnType<typeof work>[] = []
    runFor(HOOK_LIMIT_MS, () => results.push(work()))
    for (const result of results) return result
    const { user, system } = process.cpuUsage(before)
    if ((user + system) / 1000 > 0.75 * HOOK_LIMIT_MS || tries === MAX_TRIES) throw new RunawayError(hook)
    undo?.()
  }
}

export const callWithoutLimit: CallHook = (_hook, work) => work()

export function isUnlimited(call: CallHook): boolean {
  return call === callWithoutLimit
}

export function callerFor({ boundedHooks }: Pick<Rules, 'boundedHooks'>): CallHook {
  return boundedHooks === 'all' ? callWithoutLimit : callWithinLimit
}

/** Does each in turn: as many as it can quickly under one limit, and carefully any that fails there. */
export function attemptAll<T>(attempts: readonly Attempt<T>[]): PromiseSettledResult<T>[] {
  const results: PromiseSettledResult<T>[] = []
  while (results.length < attempts.length) {
    let begun = results.length
    // Stopping halfway leaves even the last of them half of the limit.
    const stopAt = performance.now() + SHARED_LIMIT_MS / 2
    const work = (): void => {
      do {
        const attempt = attempts[begun++] as Attempt<T>
        results.push({ status: 'fulfilled', value: attempt.quickly() })
      } while (begun < attempts.length && performance.now() < stopAt)
    }
    try {
      if (attempts.every(({ bounded }) => bounded)) work()
      else runFor(SHARED_LIMIT_MS, work)
    } catch {
      // The careful way meets the same fault, and knows whose it is.
    }
    if (begun === results.length) continue
    try {
      results.push({ status: 'fulfilled', value: (attempts[results.length] as Attempt<T>).carefully() })
    } catch (reason) {
      results.push({ status: 'rejected', reason })
    }
  }
  return results
}

export function attemptOne<T>(attempt: Attempt<T>): T {
  const result = attemptAll([attempt])[0] as PromiseSettledResult<T>
  if (result.status === 'rejected') throw result.reason
  return result.value
}
