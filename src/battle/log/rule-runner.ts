import { type Attempt, attemptAll } from '../../engine/time-limit.js'

export interface RuleJob<T> {
  /** Called just before the work, since the fold may move on until then. Null means that there is none. */
  prepare(): Attempt<T> | null
  onDone(result: PromiseSettledResult<T>): void
}

/**
 * Runs the rules for all the battles that need them in one turn of the event loop, so that they share one time
 * limit. Views come first and are used at once, because a draft changes the state that they point into.
 */
export class RuleRunner {
  readonly #views: RuleJob<unknown>[] = []
  readonly #drafts: RuleJob<string>[] = []
  #scheduled = false

  view(job: RuleJob<unknown>): void {
    this.#views.push(job)
    this.#schedule()
  }

  draft(job: RuleJob<string>): void {
    this.#drafts.push(job)
    this.#schedule()
  }

  #schedule(): void {
    if (!this.#scheduled) setImmediate(this.#flush)
    this.#scheduled = true
  }

  readonly #flush = (): void => {
    this.#scheduled = false
    runJobs(this.#views.splice(0))
    runJobs(this.#drafts.splice(0))
  }
}

function runJobs<T>(jobs: readonly RuleJob<T>[]): void {
  const prepared = jobs.flatMap((job) => {
    const attempt = job.prepare()
    return attempt ? [{ job, attempt }] : []
  })
  const results = attemptAll(prepared.map(({ attempt }) => attempt))
  for (const [index, result] of results.entries()) prepared[index]?.job.onDone(result)
}
