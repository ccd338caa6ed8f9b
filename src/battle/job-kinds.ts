import type { Definition } from '../engine/definition.js'

/** The kinds of job that a battle can have. */
export const JOBS = {
  /** The start or a timer of the rules is due, or a silent node's players go offline. */
  timer: 'timer',
  /** Apart from timers, so that a crowd of those keeps no battle from closing. */
  deadline: 'deadline',
  /** A node was writing the log, and did not come back to save the battle's progress. Its name is the key. */
  takeover: 'takeover',
  unpark: 'unpark',
  pay: 'pay',
  /** Copies the outcome to another shard. */
  copy: 'copy-outcome',
  /** The outcome says which of the players' holds are used, and the others are returned. */
  settle: 'settle',
} as const

/** A battle has exactly one of these from its creation until it is paid in full. */
export const UNTIL_PAID = [JOBS.deadline, JOBS.unpark, JOBS.pay]

/** A job that folds a battle is left to the nodes that have its rules. */
export function needsOf({ rules, version }: Pick<Definition, 'rules' | 'version'>): string {
  return `${rules} ${version}`
}
