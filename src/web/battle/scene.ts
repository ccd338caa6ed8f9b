import type { ComponentChildren } from 'preact'
import type { RosterEntry, Sample } from '../../client/index.js'

/** One moment of a battle, live or replayed. */
export interface Scene<View = unknown> {
  readonly view: View
  readonly roster: readonly RosterEntry[]
  readonly timeMs: number
  /** Whether battle time is passing, so that rates, leads and countdowns mean something. */
  readonly running: boolean
  /** Whether the roster is ranked as the outcome has it. */
  readonly over: boolean
  /** The player who is followed. */
  readonly followed: string | null
  /** Up to `timeMs`. */
  readonly history: readonly Sample[]
  /** The battle time at the end, once that is known. */
  readonly untilMs?: number
  /** Panels that belong next to the HP. */
  readonly children?: ComponentChildren
}

export type NameOf = (player: string) => string

export function namer(roster: readonly RosterEntry[]): NameOf {
  const names = new Map(roster.map(({ id, name }) => [id, name]))
  return (player) => names.get(player) ?? player
}
