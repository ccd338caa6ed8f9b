import type { Clock, Outcome } from '../client/index.js'
import { duration, remaining } from './format.js'

/** The lobby and a battle's page both take their words from here, so that they read the same. */
export const PHASE_WORDS = {
  active: 'Live',
  scheduled: 'Soon',
  paused: 'Paused',
  waiting: 'Waiting',
  parked: 'On hold',
  ended: 'Ended',
  replay: 'Replay',
}
export type Phase = keyof typeof PHASE_WORDS

interface Facts {
  readonly clock: Pick<Clock, 'timeMs' | 'paused'>
  readonly outcome: Outcome | null
  readonly parked: boolean
  /** For a store, or for the connection. */
  readonly waiting: boolean
}

export function phaseOf({ clock, outcome, parked, waiting }: Facts): Phase {
  if (outcome) return 'ended'
  if (parked) return 'parked'
  if (waiting) return 'waiting'
  return clock.paused ? 'paused' : clock.timeMs < 0 ? 'scheduled' : 'active'
}

export interface ClockReading {
  readonly label: string
  readonly value: string
  /** Null unless it counts down to the deadline. */
  readonly leftMs: number | null
}

/** Null for a void battle, whose outcome keeps no time. */
export function readClock(
  { timeMs, deadlineMs, paused }: Clock,
  outcome: Outcome | null,
): ClockReading | null {
  if (outcome?.reason === 'void') return null
  if (timeMs < 0 && (outcome || paused))
    return { label: outcome ? 'Ended' : 'Paused', value: outcome ? 'Never began' : 'Not begun', leftMs: null }
  if (outcome || paused)
    return { label: outcome ? 'Lasted' : 'Paused after', value: duration(timeMs), leftMs: null }
  if (timeMs < 0) return { label: 'Starts in', value: remaining(-timeMs), leftMs: null }
  return { label: 'Time left', value: remaining(deadlineMs - timeMs), leftMs: deadlineMs - timeMs }
}
