import { createHash } from 'node:crypto'
import type { Refusal, Rules } from '../../rules/rules.js'
import type { Definition } from '../definition.js'
import type { Command, Segment } from './log-format.js'
import { Machine } from './machine.js'
import type { Effects, Reply } from './replies.js'
import { type FoldState, initialState, loadState, saveState } from './state.js'
import { judge, type Verdict } from './verdict.js'

// The log since the last saved state is kept, to fold again after a throw. Saving costs time and the tail costs
// memory, so a busy battle saves when its tail is long, and a quiet one sooner.
const LONG_TAIL_CHARS = 1024 * 1024
const SHORT_TAIL_CHARS = 64 * 1024
const QUIET_MS = 10_000

/**
 * A battle as its log has it. It does no I/O and reads no clock, so the same segments give the same state and
 * the same replies on every node. If a method throws, the battle can't go on under these rules.
 */
export class Fold {
  readonly definition: Definition
  readonly #rules: Rules
  #machine: Machine
  #base: string
  #tail: string[] = []
  #tailChars = 0
  #baseStamp: number

  /** `saved` is what `save` gave; without it the fold starts before the first segment. */
  constructor(rules: Rules, definition: Definition, saved?: string) {
    this.definition = definition
    this.#rules = rules
    this.#machine = new Machine(rules, definition, saved ? loadState(saved) : initialState(definition))
    if (!saved) this.#machine.game.setup()
    if (!saved && this.state.world.endReason !== null) throw new Error("setup can't end the battle")
    this.#base = saved ?? this.save()
    this.#baseStamp = this.state.stamp
  }

  get state(): Readonly<FoldState> {
    return this.#machine.state
  }

  get position(): number {
    return this.state.position
  }

  get ended(): boolean {
    return this.state.endMark !== null
  }

  /** True at the same positions on every node, the last one among them. */
  get atCheckpoint(): boolean {
    return this.state.work === 0
  }

  /** The stamp at which something happens without any command; null if nothing will. */
  get dueStamp(): number | null {
    const { paused, world, deadlineMs, zeroStamp, nowMs } = this.state
    if (paused || this.ended) return null
    return zeroStamp + Math.min(world.timers[0]?.atMs ?? deadlineMs, nowMs < 0 ? 0 : deadlineMs)
  }

  /** Folds the next segment. Segments after the one that holds the ending count for nothing. */
  apply(text: string): Effects {
    const effects: Effects = { replies: [], faults: [] }
    if (this.ended) return effects
    const segment: Segment = JSON.parse(text)
    if (segment.hash !== undefined && segment.hash !== this.hash()) {
      throw new Error(
        `the state after segment ${this.position} differs between nodes: are the rules deterministic?`,
      )
    }
    try {
      this.#machine.step(segment, effects.replies)
    } catch {
      return this.#applyGuarded(text)
    }
    this.#tail.push(text)
    this.#tailChars += text.length
    const quiet = this.state.stamp - this.#baseStamp > QUIET_MS
    if (this.#tailChars > (quiet ? SHORT_TAIL_CHARS : LONG_TAIL_CHARS)) this.#rebase()
    return effects
  }

  /** Goes back to before the segment, and folds it again a command at a time, leaving out those that throw. */
  #applyGuarded(text: string): Effects {
    const effects: Effects = { replies: [], faults: [] }
    this.#machine = new Machine(this.#rules, this.definition, loadState(this.#base))
    for (const earlier of this.#tail) this.#machine.step(JSON.parse(earlier), [])
    this.#rebase()
    // On a copy, so that a throw which can't be left out leaves the fold as it was before the segment.
    const machine = new Machine(this.#rules, this.definition, loadState(this.#base))
    machine.game.faults = effects.faults
    machine.step(JSON.parse(text), effects.replies)
    machine.game.faults = null
    this.#machine = machine
    this.#rebase()
    return effects
  }

  #rebase(): void {
    this.#base = this.save()
    this.#baseStamp = this.state.stamp
    this.#tail = []
    this.#tailChars = 0
  }

  /** Answers a command from the final state. It needs no place in the log, because nothing can change. */
  answerAfterEnd(node: string, command: Command): Reply[] {
    if (!this.ended) throw new Error('the battle has not ended')
    const replies: Reply[] = []
    this.#machine.run(node, command, replies)
    return replies
  }

  hasFolded(node: string, serial: number): boolean {
    return serial <= (this.state.nodes.get(node)?.serial ?? 0)
  }

  bar(player: string): Refusal | undefined {
    return this.#machine.table.bar(player)
  }

  view(): unknown {
    return this.#rules.view(this.state.world.game, this.#machine.game.context)
  }

  verdict(): Verdict {
    return judge(this.#rules, this.definition, this.#machine)
  }

  save(): string {
    return saveState(this.#machine.state)
  }

  hash(): string {
    return createHash('sha256').update(JSON.stringify(this.state.world)).digest('base64url').slice(0, 22)
  }
}
