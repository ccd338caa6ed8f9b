import type { Json } from '../protocol/json.js'
import type { BaseConfig, Battle, Player, Team } from '../rules/rules.js'
import type { Definition } from './definition.js'
import { roll } from './dice.js'
import { assertPlain, deepFreeze } from './plain.js'
import type { FoldState } from './state.js'

const MAX_TIMERS = 10_000
const ENGINE_REASONS = ['cancelled', 'void']

/** The `battle` argument of every hook. Its methods are bound, so that rules can pass them on. */
export class Context implements Battle {
  readonly id: string
  readonly config: BaseConfig
  readonly host: string | null
  readonly teams: readonly Team[]
  readonly players: Player[]
  readonly #state: FoldState

  constructor(definition: Definition, state: FoldState) {
    this.id = definition.id
    this.config = deepFreeze(definition.config)
    this.host = definition.host
    this.teams = deepFreeze(definition.teams)
    this.players = state.seats.map((seat) => seat.player)
    this.#state = state
  }

  get nowMs(): number {
    return this.#state.nowMs
  }

  get over(): boolean {
    return this.#state.world.endReason !== null
  }

  readonly random = (): number => roll(this.#state.world.dice)

  readonly schedule = (atMs: number, name: string, data: Json = null): void => {
    const { timers } = this.#state.world
    if (!Number.isSafeInteger(atMs) || atMs <= this.nowMs) {
      throw new Error(`timer ${name} is set for ${atMs}, which is not a whole number after ${this.nowMs}`)
    }
    if (timers.length >= MAX_TIMERS) throw new Error(`more than ${MAX_TIMERS} timers are set`)
    assertPlain(data, `the data of timer ${name}`)
    const place = timers.findLastIndex((timer) => timer.atMs <= atMs) + 1
    timers.splice(place, 0, { atMs, name, data: structuredClone(data) })
  }

  readonly end = (reason: string): void => {
    if (typeof reason !== 'string' || reason === '' || ENGINE_REASONS.includes(reason)) {
      throw new Error(`rules can't end a battle with the reason ${JSON.stringify(reason)}`)
    }
    this.#state.world.endReason ??= reason
  }
}
