import { useEffect } from 'preact/hooks'
import type { BattleWatcher } from '../../client/index.js'
import { IDLE_MS, showsFighting } from '../../protocol/hits.js'
import type { Watched } from '../use-watcher.js'

const ENDING_MS = 8000
const PAUSE_MS = 2000

/** `idle` may pass, so a wall stays if it has nowhere better to go. Null while the battle is fought. */
export type Lull = 'idle' | 'over' | null

/** Tells a wall when its battle has been over, paused or without a hit for a while. */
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
    let before: unknown = watcher.state
    const onState = (view: unknown): void => {
      if (showsFighting(before, view)) restart()
      before = view
    }
    // Players still come and go in a pause.
    const stop = waitMs === IDLE_MS ? watcher.on('state', onState) : undefined
    return () => {
      clearTimeout(timer)
      stop?.()
    }
  }, [watcher, isOver, waitMs, onLull])
}
