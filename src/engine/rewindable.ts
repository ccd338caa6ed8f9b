import { crc32 } from 'node:zlib'
import type { Rules } from '../rules/rules.js'
import { checkAnswers } from './answers.js'
import type { Definition } from './definition.js'
import type { Segment } from './log-format.js'
import { Machine } from './machine.js'
import type { Effects, RuleFault } from './replies.js'
import { loadState, saveState } from './state.js'
import type { CallHook } from './time-limit.js'

// Saving costs time and the tail costs memory, so a busy battle saves when its tail is long, and a quiet one sooner.
const LONG_TAIL_CHARS = 1024 * 1024
const SHORT_TAIL_CHARS = 64 * 1024
const QUIET_MS = 10_000

/** A machine that can go back to the last segment that was kept, from a saved state and the segments since. */
export class Rewindable {
  machine: Machine
  readonly #rules: Rules
  readonly #definition: Definition
  /** Up to twice `QUIET_MS`, so that the battles of one round do not all save at once. */
  readonly #quietMs: number
  #base = ''
  #baseStamp = 0
  #tail: string[] = []
  #tailChars = 0

  constructor(rules: Rules, definition: Definition, machine: Machine) {
    this.#rules = rules
    this.#definition = definition
    this.#quietMs = QUIET_MS + (crc32(definition.id) % QUIET_MS)
    this.machine = machine
    this.save()
  }

  /** Keeps the segments that the machine has just stepped through. They must fold again without a throw. */
  keep(...texts: string[]): void {
    this.#tail.push(...texts)
    for (const text of texts) this.#tailChars += text.length
    const quiet = this.machine.state.stamp - this.#baseStamp > this.#quietMs
    if (this.#tailChars > (quiet ? SHORT_TAIL_CHARS : LONG_TAIL_CHARS)) this.save()
  }

  /** Keeps the state as it is. */
  save(): void {
    this.machine.game.check()
    this.#base = saveState(this.machine.state)
    this.#baseStamp = this.machine.state.stamp
    this.#tail = []
    this.#tailChars = 0
  }

  /** It needs no time limit, since the rules have returned from all these segments before. */
  rewind(): void {
    this.machine = new Machine(this.#rules, this.#definition, loadState(this.#base))
    if (this.#tail.length === 0) return
    for (const text of this.#tail) {
      const segment: Segment = JSON.parse(text)
      checkAnswers(segment, this.machine.step(segment), this.machine.state)
    }
    this.save()
  }

  /** Goes back, and folds the segment a hook at a time. A fault for which `fatal` gives an error is not left out. */
  stepAgainGuarded(segment: Segment, call: CallHook, fatal: (fault: RuleFault) => unknown): Effects {
    this.rewind()
    const { machine } = this
    const faults: RuleFault[] = []
    const onFault = (player: string, error: unknown): void => {
      const fault = { player, index: machine.commandIndex, error }
      const failure = fatal(fault)
      if (failure) throw failure
      faults.push(fault)
    }
    machine.game.guard = { call, onFault }
    try {
      return { replies: machine.step(segment), faults }
    } catch (error) {
      this.rewind()
      throw error
    } finally {
      machine.game.guard = null
    }
  }
}
