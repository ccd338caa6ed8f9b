import { checksumsOf } from './answers.js'
import {
  type Command,
  encodeSegment,
  LOG_FORMAT,
  type Outage,
  type RawBatch,
  type Segment,
} from './log-format.js'
import { outagesAfter } from './outages.js'
import type { Effects, RuleFault } from './replies.js'
import type { Rewindable } from './rewindable.js'
import { type Attempt, type CallHook, RunawayError } from './time-limit.js'

/** What a writer wants to make the next segment of. */
export interface Proposal {
  readonly batches: readonly RawBatch[]
  readonly outages: readonly Outage[]
  /** Asked when an action or a join, given as JSON, has to be stopped. If it says no, the draft fails. */
  readonly mayRefuseRunaway?: (command: string) => boolean
  /** One that an earlier draft had to stop. It is refused without being run again. */
  readonly runaway?: string
}

/** A segment that is folded and not yet stored, with the answers that it vouches for. */
export interface Draft {
  readonly body: string
  readonly effects: Effects
}

/** Steps the machine through a proposal. `hash` is of the state before, if the segment is to carry that. */
export function draftSegment(
  history: Rewindable,
  call: CallHook,
  { batches, outages: known, mayRefuseRunaway, runaway }: Proposal,
  hash: string | undefined,
): Attempt<Draft> {
  const { state } = history.machine
  const after = outagesAfter(state.stamp, [...state.outages, ...known])
  const outages = after.length > 0 ? after : undefined
  const commands = (): string[] =>
    batches.flatMap((batch) =>
      (JSON.parse(batch.commands) as Command[]).map((command) => JSON.stringify(command)),
    )
  const stopped = runaway === undefined ? [] : [commands().indexOf(runaway)].filter((index) => index !== -1)
  const parse = (): Segment => ({
    format: LOG_FORMAT,
    outages,
    threw: stopped,
    batches: batches.map((batch) => [batch.node, batch.serial, batch.stamp, JSON.parse(batch.commands)]),
  })
  const seal = (effects: Effects): Draft => {
    const failed = [...stopped, ...effects.faults.map((fault) => fault.index)]
    const threw = failed.length > 0 ? failed : undefined
    const answers = checksumsOf(effects.replies, history.machine.state)
    return { body: encodeSegment({ hash, outages, threw, answers }, batches), effects }
  }
  const fatal = ({ error, index }: RuleFault): unknown =>
    error instanceof RunawayError && !mayRefuseRunaway?.(commands()[index] ?? '') ? error : undefined
  return {
    quickly: () => seal({ replies: history.machine.step(parse()), faults: [] }),
    carefully: () => seal(history.stepAgainGuarded(parse(), call, fatal)),
  }
}
