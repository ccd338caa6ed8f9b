import { createHash } from 'node:crypto'
import { withoutBlanks } from '../protocol/json.js'
import type { Item } from '../protocol/values.js'
import type { Refusal, Rules } from '../rules/rules.js'
import { type Checkpoint, Checkpoints } from './checkpoints.js'
import type { Definition } from './definition.js'
import { type Draft, draftSegment, type Proposal } from './draft.js'
import { FoldViews } from './fold-views.js'
import { followSegment, followToCheckpoint } from './follow.js'
import { type Command, checkFormat, type Segment } from './log-format.js'
import { Machine } from './machine.js'
import { nextOfflineStamp } from './presence.js'
import { Prices } from './prices.js'
import type { Effects, Reply } from './replies.js'
import { Rewindable } from './rewindable.js'
import { type FoldState, initialState, loadState, saveState } from './state.js'
import { type Attempt, attemptOne, type CallHook, callerFor, isUnlimited } from './time-limit.js'
import { judge, type Verdict } from './verdict.js'

/**
 * A battle as its log has it. It does no I/O and reads no clock, so the same segments give the same state and
 * the same replies on every node. If a method throws, the battle can't go on under these rules.
 *
 * A writer folds its segment before storing it. Until that draft is applied or discarded, the state is ahead of
 * the log, and whatever could show it throws.
 */
export class Fold {
  readonly definition: Definition
  /** How many segments of the log are folded. */
  position = 0
  ended = false
  readonly shown: FoldViews
  readonly checkpoints = new Checkpoints()
  /** Null for a battle that takes no holds. */
  readonly prices: Prices | null
  readonly #rules: Rules
  readonly #call: CallHook
  readonly #history: Rewindable
  #draft: Draft | null = null

  /** `saved` is what `save` gave; without it the fold starts before the first segment. */
  constructor(rules: Rules, definition: Definition, saved?: string, call: CallHook = callerFor(rules)) {
    checkFormat(definition.format)
    this.definition = definition
    this.#rules = rules
    this.#call = call
    this.shown = new FoldViews(rules, definition.config, call, () => this.#machine)
    this.prices = definition.takesHolds ? call('costs', () => new Prices(rules, definition.config)) : null
    const machine = new Machine(rules, definition, saved ? loadState(saved) : initialState(definition))
    if (!saved) {
      machine.game.setup(call)
      if (machine.state.world.endReason !== null) throw new Error("setup can't end the battle")
      machine.state.setupHash = hashOf(machine.state)
    }
    this.#history = new Rewindable(rules, definition, machine)
    this.#publish()
  }

  /** An action or a ticket's stats as they are to be logged. The fold itself takes what the log has. */
  toInput<T>(sent: T): T {
    return this.#rules.blankIsAbsent ? withoutBlanks(sent) : sent
  }

  get hasDraft(): boolean {
    return this.#draft !== null
  }

  get state(): Readonly<FoldState> {
    return this.#machine.state
  }

  /** True at the same positions on every node, the last one among them. */
  get atCheckpoint(): boolean {
    return this.state.work === 0
  }

  /** When a timer fires or a player goes offline; Infinity if neither will. */
  get timerStamp(): number {
    const { world, deadlineMs } = this.state
    const timerMs = world.timers[0]?.atMs ?? deadlineMs
    const fires = timerMs < deadlineMs ? this.#stampOf(timerMs) : Number.POSITIVE_INFINITY
    return this.ended ? Number.POSITIVE_INFINITY : Math.min(fires, nextOfflineStamp(this.state))
  }

  get deadlineStamp(): number {
    return this.#stampOf(this.state.deadlineMs)
  }

  /** When something happens without any command, the start included; null if nothing will. */
  get dueStamp(): number | null {
    const due = Math.min(this.timerStamp, this.state.nowMs < 0 ? this.#stampOf(0) : this.deadlineStamp)
    return due === Number.POSITIVE_INFINITY ? null : due
  }

  /**
   * Folds the log's next segment. Segments after the one that holds the ending count for nothing. Only a `live`
   * one's hash of the state is compared, since a mend may have added to the state since an older one was written.
   */
  apply(text: string, age: 'live' | 'stored' = 'stored'): Effects {
    if (this.ended) return { replies: [], faults: [] }
    if (this.#draft?.body !== text) this.discardDraft()
    const effects = this.#draft?.effects ?? this.#follow(JSON.parse(text), age)
    // Format 1 does not say which commands threw, so such a segment would throw again.
    if (!this.#draft && effects.faults.length > 0) this.#history.save()
    else this.#history.keep(text)
    this.#draft = null
    this.#afterSegments(effects.replies.length)
    return effects
  }

  /** Folds stored segments whose effects nobody needs. They share a time limit, which costs more than most of them. */
  applyAll(texts: readonly string[]): void {
    for (let rest = texts; rest.length > 0 && !this.ended; ) {
      const run = attemptOne({
        bounded: isUnlimited(this.#call),
        quickly: () => followToCheckpoint(this.#machine, rest),
        carefully: () => null,
      })
      if (!run) {
        this.#history.rewind()
        for (const text of rest) this.apply(text)
        return
      }
      this.#history.keep(...rest.slice(0, run.segments))
      this.#afterSegments(run.answers)
      rest = rest.slice(run.segments)
    }
  }

  /** Folds a proposal, and gives the segment that vouches for the answers. Store it, then `apply` what is stored. */
  drafting(proposal: Proposal): Attempt<string> {
    // Not before the first segment, or a deploy that adds to the state would park every new battle.
    const hash = this.atCheckpoint && this.position > 0 ? this.hash() : undefined
    const attempt = draftSegment(this.#history, this.#call, proposal, hash)
    const keep = (how: 'quickly' | 'carefully'): string => {
      this.#draft = null
      this.#draft = attempt[how]()
      return this.#draft.body
    }
    return {
      bounded: isUnlimited(this.#call),
      quickly: () => keep('quickly'),
      carefully: () => keep('carefully'),
    }
  }

  discardDraft(): void {
    if (!this.#draft) return
    this.#draft = null
    this.#history.rewind()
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

  /** How much of the log a player has used, a draft included. */
  usageOf(player: string): number {
    return this.#history.machine.state.usage.get(player) ?? 0
  }

  /** A draft included. */
  hasJoined(player: string): boolean {
    return this.#history.machine.seats.seatOf(player)?.player.joined ?? false
  }

  /** The name that a player joined under, a draft included. */
  nameOf(player: string): string | null {
    const seat = this.#history.machine.seats.seatOf(player)
    return seat?.player.joined && !this.shown.erased.includes(player) ? seat.player.name : null
  }

  /** Why a player can't come in. During a draft the answer may yet be taken back. */
  bar(player: string): Refusal | undefined {
    return this.#history.machine.seats.bar(player)
  }

  owesEntry(player: string): boolean {
    return this.#machine.seats.owesEntry(player)
  }

  /** What to take for an action. Nothing, if the fold will refuse it or fail on it before the rules can act. */
  priceOf(action: unknown): readonly Item[] {
    const { prices } = this
    if (!prices?.mayCharge(action)) return []
    try {
      return prices.remembered(action, () =>
        this.#call('costs', () => prices.ofAction(this.#rules.action.parse(action))),
      )
    } catch {
      return []
    }
  }

  verdict(): Verdict {
    return judge(this.#rules, this.definition, this.#machine, this.#call)
  }

  save(): string {
    return saveState(this.state)
  }

  checkpoint(): Checkpoint {
    return { position: this.position, hash: this.hash(), state: this.save() }
  }

  hash(): string {
    return hashOf(this.state)
  }

  get #machine(): Machine {
    if (this.#draft) throw new Error('the state is ahead of the log')
    return this.#history.machine
  }

  /** Infinity while the clock stands still. */
  #stampOf(timeMs: number): number {
    return this.ended || this.state.paused ? Number.POSITIVE_INFINITY : this.state.zeroStamp + timeMs
  }

  #afterSegments(answers: number): void {
    this.#publish()
    this.checkpoints.note(answers, this.atCheckpoint && !this.ended ? this.checkpoint() : null)
  }

  #publish(): void {
    this.position = this.state.position
    this.ended = this.state.endMark !== null
  }

  #follow(segment: Segment, age: 'live' | 'stored'): Effects {
    if (age === 'live' && segment.hash !== undefined && segment.hash !== this.hash()) {
      throw new Error(
        `the state after segment ${this.position} differs between nodes: are the rules deterministic?`,
      )
    }
    return followSegment(this.#history, this.#call, segment)
  }
}

function hashOf({ world }: FoldState): string {
  return createHash('sha256').update(JSON.stringify(world)).digest('base64url').slice(0, 22)
}
