import { checkAnswers, disagreement } from './answers.js'
import type { Segment } from './log-format.js'
import type { Machine } from './machine.js'
import type { Effects, RuleFault } from './replies.js'
import type { Rewindable } from './rewindable.js'
import { attemptOne, type CallHook, isUnlimited, RunawayError } from './time-limit.js'

/** Steps the machine through what another fold wrote. Only the writer decides which commands fail. */
export function followSegment(history: Rewindable, call: CallHook, segment: Segment): Effects {
  const position = history.machine.state.position + 1
  const fatal = ({ player, error }: RuleFault): unknown => {
    if (error instanceof RunawayError) return error
    if (!segment.answers) return undefined
    const difference = `a command of player ${JSON.stringify(player)} now fails: ${(error as Error)?.message}`
    return disagreement(position, difference, error)
  }
  const effects = attemptOne<Effects>({
    bounded: isUnlimited(call),
    quickly: () => ({ replies: history.machine.step(segment), faults: [] }),
    carefully: () => history.stepAgainGuarded(segment, call, fatal),
  })
  try {
    checkAnswers(segment, effects.replies, history.machine.state)
  } catch (error) {
    history.rewind()
    throw error
  }
  return effects
}

/** Steps through stored segments up to the next checkpoint, and counts them. It throws at any fault. */
export function followToCheckpoint(
  machine: Machine,
  texts: readonly string[],
): { segments: number; answers: number } {
  const run = { segments: 0, answers: 0 }
  for (const text of texts) {
    const segment: Segment = JSON.parse(text)
    const replies = machine.step(segment)
    checkAnswers(segment, replies, machine.state)
    run.segments++
    run.answers += replies.length
    if (machine.state.work === 0) break
  }
  return run
}
