import { useEffect } from 'preact/hooks'
import type { BattleWatcher } from '../../client/index.js'
import { IDLE_MS } from '../../protocol/activity.js'
import type { Watched } from '../use-watcher.js'

const ENDING_MS = 8000
const PAUSE_MS = 2000

/** `idle` may pass, so a wall stays if it has nowhere better to go. Null while the battle is fought. */
export type Lull = 'idle' | 'over' | null

/** Tells a wall when its battle has been over, paused or without an action for a while. */
export function useLull({ watcher, refusal }: Watched<BattleWatcher>, onLull?: (lull: Lull) => void): void {
  const isOver = Boolean(watcher.outcome || refusal || watcher.setback)
  const waitMs = isOver ? ENDING_MS : watcher.status === 'live' && watcher.clock.paused ? PAUSE_MS : IDLE_MS
  useEffect(() => {
    if (!onLull) return
    let timer: ReturnType<typeof setTimeout> | undefined
    const restart = (): void => {
      clearTimeout(timer)
      onLull(null)
      timer = setTimeout(() => onLull(isOver ? 'over' : 'idle'), waitMs)
    }
    restart()
    // An action in a pause is refused, and still counted.
    const stop = waitMs === IDLE_MS ? watcher.on('acted', restart) : undefined
    return () => {
      clearTimeout(timer)
      stop?.()
    }
  }, [watcher, isOver, waitMs, onLull])
}
