import type { Sample } from './history.js'

export interface Scene<View = unknown> {
  readonly view: View
  readonly timeMs: number
  /** Up to `timeMs`. */
  readonly history: readonly Sample[]
  /** The battle time at the end, once that is known. */
  readonly untilMs?: number
}
