import type { Json } from '../../protocol/json.js'
import { describeIssues } from '../../protocol/values.js'
import { isRefusal, type Player, type Refusal, type Rules, refuse } from '../../rules/rules.js'
import type { Definition } from '../definition.js'
import { Context } from './context.js'
import { assertPlain } from './plain.js'
import { errorAnswer, type RuleFault, resultAnswer } from './replies.js'
import type { FoldState } from './state.js'

const MAX_ANSWER_CHARS = 2048
const RULE_ERROR = refuse('rule_error', 'The rules failed on this; nothing was changed.')

/** Calls the hooks of a battle's rules on its state. */
export class Game {
  readonly context: Context
  /**
   * While this is set, each action and join runs against a saved copy of the world, and one that throws or
   * spoils the state is undone and listed here. That is slow, so the fold sets it only after a failure.
   */
  faults: RuleFault[] | null = null
  readonly #rules: Rules
  readonly #state: FoldState

  constructor(rules: Rules, definition: Definition, state: FoldState) {
    this.context = new Context(definition, state)
    this.#rules = rules
    this.#state = state
  }

  setup(): void {
    this.#state.world.game = this.#rules.setup(this.context)
    this.check()
  }

  check(): void {
    assertPlain(this.#state.world.game, 'state')
  }

  join(player: Player, stats: Json): Refusal | undefined {
    const run = (): Refusal | undefined => {
      const parsed = this.#rules.stats?.safeParse(stats)
      if (parsed?.error) return refuse('bad_stats', `The ticket's stats: ${describeIssues(parsed.error)}`)
      const result = this.#rules.join?.(this.#state.world.game, player, parsed?.data ?? stats, this.context)
      return isRefusal(result) ? result : undefined
    }
    return this.faults ? this.#guarded(player, run, RULE_ERROR) : run()
  }

  act(player: Player, action: Json): string {
    if (!this.faults) return this.#answer(player, action)
    const refused = errorAnswer(RULE_ERROR.code, RULE_ERROR.message)
    return this.#guarded(player, () => this.#answer(player, action), refused)
  }

  /** Moves battle time on to `toMs`, firing the timers on the way. The deadline beats a timer set for it. */
  advance(toMs: number): void {
    const state = this.#state
    const { world } = state
    while (world.endReason === null) {
      const timer = world.timers[0]
      if (!timer || timer.atMs > toMs || timer.atMs >= state.deadlineMs) {
        state.nowMs = Math.min(toMs, state.deadlineMs)
        if (toMs >= state.deadlineMs) world.endReason = 'timeout'
        return
      }
      world.timers.shift()
      state.nowMs = timer.atMs
      this.#rules.timer?.(world.game, { name: timer.name, data: timer.data }, this.context)
      if (this.faults) this.check()
    }
  }

  #answer(player: Player, action: Json): string {
    const parsed = this.#rules.action.safeParse(action)
    if (!parsed.success) return errorAnswer('bad_action', describeIssues(parsed.error).slice(0, 300))
    const result = this.#rules.act(this.#state.world.game, player, parsed.data, this.context) ?? null
    if (isRefusal(result)) return errorAnswer(result.code, result.message?.slice(0, 300))
    assertPlain(result, 'result')
    const answer = resultAnswer(result)
    if (answer.length > MAX_ANSWER_CHARS)
      throw new Error(`result is over ${MAX_ANSWER_CHARS} characters of JSON`)
    return answer
  }

  #guarded<T>(player: Player, run: () => T, refused: T): T {
    const before = JSON.stringify(this.#state.world)
    try {
      const result = run()
      this.check()
      return result
    } catch (error) {
      this.#state.world = JSON.parse(before)
      this.faults?.push({ player: player.id, error })
      return refused
    }
  }
}
