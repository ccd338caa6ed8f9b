import type { VNode } from 'preact'
import type { Clock } from '../../client/index.js'
import { duration, remaining } from '../format.js'

const URGENT_MS = 10_000

export function Countdown({
  clock: { timeMs, deadlineMs, paused },
  over,
}: {
  clock: Clock
  over?: boolean
}): VNode {
  const leftMs = timeMs < 0 ? -timeMs : deadlineMs - timeMs
  const label = over ? 'Lasted' : paused ? 'Paused' : timeMs < 0 ? 'Starts in' : 'Time left'
  return (
    <div class={!over && timeMs >= 0 && leftMs <= URGENT_MS ? 'countdown urgent' : 'countdown'} role="timer">
      <span class="label">{label}</span>
      <b>{over ? duration(timeMs) : remaining(leftMs)}</b>
    </div>
  )
}
