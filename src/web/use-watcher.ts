import { useEffect, useState } from 'preact/hooks'
import type { LasthitError, Status } from '../client/index.js'

const REDRAW_MS = 200

export interface Watcher {
  readonly status: Status
  readonly setback: LasthitError | null
  readonly ready: Promise<void>
  on(name: 'error', listener: (error: LasthitError) => void): unknown
  close(): void
}

export interface Watched<T extends Watcher = Watcher> {
  readonly watcher: T
  /** Set once the server has refused for good. */
  readonly refusal: LasthitError | null
}

/** Keeps a watcher open while the component is mounted. Redraws are timed, since a clock runs between ticks. */
export function useWatcher<T extends Watcher>(open: () => T): Watched<T> {
  const [watcher] = useState(open)
  const [refusal, setRefusal] = useState<LasthitError | null>(null)
  const [, setDrawnAt] = useState(0)
  useEffect(() => {
    const redraw = (): void => setDrawnAt(performance.now())
    const timer = setInterval(redraw, REDRAW_MS)
    watcher.on('error', setRefusal)
    // A refusal can come before this effect runs.
    watcher.ready.then(redraw, setRefusal)
    return () => {
      clearInterval(timer)
      watcher.close()
    }
  }, [watcher])
  return { watcher, refusal }
}
