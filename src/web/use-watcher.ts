import { useEffect, useMemo, useState } from 'preact/hooks'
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

/**
 * Keeps a watcher open while the component is mounted, and opens another when `inputs` change. Redraws are timed,
 * since a clock runs between ticks.
 */
export function useWatcher<T extends Watcher>(open: () => T, inputs: readonly unknown[] = []): Watched<T> {
  const feed = useMemo(() => ({ watcher: open(), refusal: null as LasthitError | null }), inputs)
  const [, setDrawnAt] = useState(0)
  useEffect(() => {
    const redraw = (): void => setDrawnAt(performance.now())
    const refuse = (error: LasthitError): void => {
      feed.refusal = error
    }
    const timer = setInterval(redraw, REDRAW_MS)
    feed.watcher.on('error', refuse)
    // A refusal can come before this effect runs.
    feed.watcher.ready.then(redraw, refuse)
    return () => {
      clearInterval(timer)
      feed.watcher.close()
    }
  }, [feed])
  return feed
}
