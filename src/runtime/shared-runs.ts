/** Each call gets a run of `work` that began no sooner than the call. Calls during one run share the next. */
export function sharedRuns(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | null = null
  let next: Promise<void> | null = null
  const start = (): Promise<void> => {
    next = null
    running = work().finally(() => {
      running = null
    })
    return running
  }
  return () => {
    if (running) next ??= running.then(start, start)
    return next ?? start()
  }
}
