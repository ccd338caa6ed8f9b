import type { Fold } from '../../engine/fold.js'
import type { PrivateViewOf } from '../../engine/fold-views.js'
import { parkedError } from '../../engine/parking.js'
import type { RuleJob, RuleRunner } from './rule-runner.js'

interface Request {
  use(view: unknown): void
  fail(error: unknown): void
  readonly usePrivate?: (viewOf: PrivateViewOf) => void
}

/** The one way to look at a live fold: at a moment when it holds nothing that the log lacks. */
export class FoldReader implements RuleJob<unknown> {
  readonly #fold: Fold
  readonly #runner: RuleRunner
  readonly #requests: Request[] = []
  #queued = false

  constructor(fold: Fold, runner: RuleRunner) {
    this.#fold = fold
    this.#runner = runner
  }

  /**
   * `use` gets the public view and may read the fold, but only until it returns. A throw from it parks the battle.
   * `usePrivate` runs just before it, under the rules' time limit, so it may be interrupted and run again.
   */
  read<T>(use: (view: unknown) => T, usePrivate?: Request['usePrivate']): Promise<T> {
    return new Promise((resolve, fail) => {
      this.#requests.push({ use: (view) => resolve(use(view)), fail, usePrivate })
      this.resume()
    })
  }

  /** Call when a draft has been applied or discarded. */
  resume(): void {
    if (this.#queued || this.#requests.length === 0) return
    this.#queued = true
    this.#runner.view(this)
  }

  prepare(): ReturnType<RuleJob<unknown>['prepare']> {
    this.#queued = false
    if (this.#fold.hasDraft) return null
    const shared = this.#fold.shown.viewing()
    if (!this.#fold.shown.hasPrivateViews) return shared
    const own = this.#fold.shown.viewingPrivately((viewOf) => {
      for (const { usePrivate } of this.#requests) usePrivate?.(viewOf)
    })
    const both = (how: 'quickly' | 'carefully'): unknown => {
      own[how]()
      return shared[how]()
    }
    return { bounded: shared.bounded, quickly: () => both('quickly'), carefully: () => both('carefully') }
  }

  onDone(result: PromiseSettledResult<unknown>): void {
    for (const { use, fail } of this.#requests.splice(0)) {
      try {
        if (result.status === 'rejected') throw result.reason
        use(result.value)
      } catch (error) {
        fail(parkedError(error))
      }
    }
  }
}
