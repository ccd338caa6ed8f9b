import pLimit from 'p-limit'

/** Runs work one piece at a time, and rests after each for as long as it took. */
export class Turns {
  readonly #limit = pLimit(1)

  /** It settles as soon as `work` does. Only the next in line waits out the rest. */
  take<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      void this.#limit(async () => {
        const startedAt = performance.now()
        await work().then(resolve, reject)
        await new Promise((rested) => setTimeout(rested, performance.now() - startedAt).unref())
      })
    })
  }
}
