import type { Json } from '../protocol/json.js'
import { describeIssues } from '../protocol/values.js'
import { type BattleFacts, isRefusal, type Player, type Refusal, type Rules, refuse } from '../rules/rules.js'
import { Context } from './context.js'
import type { Definition } from './definition.js'
import { assertPlain } from './plain.js'
import { Prices } from './prices.js'
import { errorAnswer, resultAnswer } from './replies.js'
import type { FoldState } from './state.js'
import type { CallHook } from './time-limit.js'

const MAX_ANSWER_CHARS = 2048
const RULE_ERROR = refuse('rule_error', 'The rules failed on this; nothing was changed.')
const RULE_ERROR_ANSWER = errorAnswer(RULE_ERROR.code, RULE_ERROR.message)
const UNPAID_ANSWER = errorAnswer('bad_action', 'An action that has a cost must spell out its type.')

export interface Guard {
  readonly call: CallHook
  /** An action or a join failed, and is undone. It is refused, unless this throws. */
  onFault(player: string, error: unknown): void
}

/** Calls the hooks of a battle's rules on its state. */
export class Game {
  readonly context: Context
  /** Null for a battle that takes no holds. */
  readonly prices: Prices | null
  /**
   * While this is set, each hook runs under its own time limit and against a saved copy of the world. That is
   * slow, so the fold sets it only after a failure.
   */
  guard: Guard | null = null
  /** Set for a command that the log says the rules failed on. It is refused without them. */
  refusing = false
  readonly #rules: Rules
  readonly #state: FoldState
  #joinedSinceCheck = false

  constructor(rules: Rules, definition: Definition, state: FoldState) {
    this.context = new Context(definition, state)
    this.prices = definition.takesHolds ? new Prices(rules, definition.config) : null
    this.#rules = rules
    this.#state = state
  }

  setup(call: CallHook): void {
    this.#state.world.game = this.#checked(call, 'setup', () => this.#rules.setup(this.context))
    this.check()
  }

  /** Rules that keep their state plain can still be handed anything as a player's stats. */
  get needsCheck(): boolean {
    return !this.#rules.keepsStatePlain || this.#joinedSinceCheck
  }

  check(): void {
    this.#joinedSinceCheck = false
    assertPlain(this.#state.world.game, 'state')
  }

  join(player: Player, stats: Json): Refusal | undefined {
    const run = (): Refusal | undefined => {
      const parsed = this.#rules.stats?.safeParse(stats)
      if (parsed?.error) return refuse('bad_stats', `The ticket's stats: ${describeIssues(parsed.error)}`)
      const result = this.#rules.join?.(this.#state.world.game, player, parsed?.data ?? stats, this.context)
      return isRefusal(result) ? result : undefined
    }
    if (this.refusing) return RULE_ERROR
    this.#joinedSinceCheck = true
    return this.guard ? this.#guarded(this.guard, 'join', player, run, RULE_ERROR) : run()
  }

  act(player: Player, action: Json, paid: boolean): string {
    if (this.refusing) return RULE_ERROR_ANSWER
    if (!this.guard) return this.#answer(player, action, paid)
    return this.#guarded(
      this.guard,
      'act',
      player,
      () => this.#answer(player, action, paid),
      RULE_ERROR_ANSWER,
    )
  }

  /** Undefined without the hook, and for someone who has not joined or was kicked. */
  privateView(player: Player | undefined, battle: BattleFacts = this.context): unknown {
    if (!this.#rules.privateView || !player?.joined || player.kicked) return undefined
    try {
      return this.#rules.privateView(this.#state.world.game, player, battle) ?? null
    } catch (cause) {
      const fault = `the privateView hook threw for player ${JSON.stringify(player.id)}`
      throw new Error(`${fault}: ${(cause as Error)?.message}`, { cause })
    }
  }

  /** Moves battle time on to `toMs`, firing the timers on the way. The deadline beats a timer set for it. */
  advance(toMs: number): void {
    const state = this.#state
    while (state.world.endReason === null) {
      const { world } = state
      const timer = world.timers[0]
      if (!timer || timer.atMs > toMs || timer.atMs >= state.deadlineMs) {
        state.nowMs = Math.min(toMs, state.deadlineMs)
        if (toMs >= state.deadlineMs) world.endReason = 'timeout'
        return
      }
      world.timers.shift()
      state.nowMs = timer.atMs
      const fire = (): void =>
        this.#rules.timer?.(state.world.game, { name: timer.name, data: timer.data }, this.context)
      if (this.guard) this.#checked(this.guard.call, 'timer', fire)
      else fire()
    }
  }

  #answer(player: Player, action: Json, paid: boolean): string {
    const parsed = this.#rules.action.safeParse(action)
    if (!parsed.success) return errorAnswer('bad_action', describeIssues(parsed.error).slice(0, 300))
    // A schema can fill in or change the type, which the node that takes the cost goes by.
    if (!paid && this.prices?.ofAction(parsed.data).length) return UNPAID_ANSWER
    const result = this.#rules.act(this.#state.world.game, player, parsed.data, this.context) ?? null
    if (isRefusal(result)) return errorAnswer(result.code, result.message?.slice(0, 300))
    assertPlain(result, 'result')
    const answer = resultAnswer(result)
    if (answer.length > MAX_ANSWER_CHARS)
      throw new Error(`result is over ${MAX_ANSWER_CHARS} characters of JSON`)
    return answer
  }

  #guarded<T>(guard: Guard, hook: string, player: Player, run: () => T, refused: T): T {
    const undo = this.#saveWorld()
    try {
      return this.#checked(guard.call, hook, run, undo)
    } catch (error) {
      undo()
      guard.onFault(player.id, error)
      return refused
    }
  }

  #checked<T>(call: CallHook, hook: string, run: () => T, undo = this.#saveWorld()): T {
    const result = call(hook, run, undo)
    this.check()
    return result
  }

  /** Returns the function that puts it back. */
  #saveWorld(): () => void {
    const saved = JSON.stringify(this.#state.world)
    return () => {
      this.#state.world = JSON.parse(saved)
    }
  }
}
