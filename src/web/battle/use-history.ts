import { useEffect, useRef } from 'preact/hooks'
import { type BattleWatcher, fetchChart, type Sample } from '../../client/index.js'
import { extend, sampleOf } from '../../protocol/chart.js'
import { SERVER } from '../address.js'
import { QUIET_MS } from './history.js'

const ASK_AGAIN_MS = 5000

/** A battle's numbers over time: what this page has seen, and from the server what it missed. */
export function useHistory(watcher: BattleWatcher, battle: string, ticket?: string): readonly Sample[] {
  const history = useRef<readonly Sample[]>([])
  useEffect(() => {
    const abort = new AbortController()
    /** When to ask for what was missed; never, while nothing was. */
    let askAt = 0
    const record = (): void => {
      history.current = extend(
        history.current,
        sampleOf({ timeMs: watcher.clock.timeMs, state: watcher.state }),
      )
    }
    const fill = async (): Promise<void> => {
      askAt = Number.POSITIVE_INFINITY
      try {
        const missed = await fetchChart({ url: SERVER, battle, ticket, signal: abort.signal })
        const lastMs = missed.at(-1)?.timeMs ?? -1
        history.current = [...missed, ...history.current.filter(({ timeMs }) => timeMs > lastMs)]
      } catch {
        askAt = performance.now() + ASK_AGAIN_MS
      }
    }
    const poll = (): void => {
      if (watcher.status === 'reconnecting') askAt = 0
      if (watcher.status !== 'live') return
      if (performance.now() >= askAt) void fill()
      const quietMs = watcher.clock.timeMs - (history.current.at(-1)?.timeMs ?? 0)
      // It is negative when an outage has set the clock back.
      if (Math.abs(quietMs) > QUIET_MS || (watcher.outcome && quietMs !== 0)) record()
    }
    const timer = setInterval(poll, QUIET_MS / 4)
    const stops = [
      // A snapshot is left out: its time is that of the log's last entry, which may be long past.
      watcher.on('state', () => watcher.status === 'live' && record()),
      watcher.on('status', () => setTimeout(poll)),
    ]
    return () => {
      clearInterval(timer)
      abort.abort()
      for (const stop of stops) stop()
    }
  }, [watcher, battle, ticket])
  return history.current
}
