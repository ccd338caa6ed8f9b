import type { VNode } from 'preact'
import type { Clock, Outcome } from '../../client/index.js'
import { PHASE_WORDS, type Phase, readClock } from '../phase.js'

const URGENT_MS = 10_000

export function Badge({ phase }: { phase: Phase }): VNode {
  return <span class={`badge badge-${phase}`}>{PHASE_WORDS[phase]}</span>
}

export function Countdown({ clock, outcome }: { clock: Clock; outcome: Outcome | null }): VNode | null {
  const reading = readClock(clock, outcome)
  if (!reading) return null
  const { label, value, leftMs } = reading
  return (
    <div class={leftMs !== null && leftMs <= URGENT_MS ? 'countdown urgent' : 'countdown'} role="timer">
      <span class="label">{label}</span>
      <b class={clock.timeMs < 0 && (outcome || clock.paused) ? 'in-words' : undefined}>{value}</b>
    </div>
  )
}
