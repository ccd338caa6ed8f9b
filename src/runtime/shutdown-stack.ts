/** What to undo when stopping, or when a start fails halfway. The last added runs first. */
export class ShutdownStack {
  readonly #steps: (() => unknown)[] = []
  #done: Promise<void> | undefined

  add(step: () => unknown): void {
    this.#steps.unshift(step)
  }

  /** Runs the steps once, however often it is called. */
  run(): Promise<void> {
    this.#done ??= (async () => {
      for (const step of this.#steps) await step()
    })()
    return this.#done
  }
}
