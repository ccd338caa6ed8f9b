import type { RosterEntry } from '../protocol/feed.js'
import type { Json } from '../protocol/json.js'
import type { BaseConfig, Rules } from '../rules/rules.js'
import { anonymized, factsWithout, unnamed, viewWithout } from './anonymous.js'
import type { Machine } from './machine.js'
import { rosterOf } from './roster.js'
import type { Attempt, CallHook } from './time-limit.js'

/** Undefined for someone who has no private view. */
export type PrivateViewOf = (player: string) => unknown

/** What a fold shows to players, spectators and the API. */
export class FoldViews {
  /** Players who are left out of what is shown. The state, and so the play, is the same without it. */
  erased: readonly string[] = []
  readonly #rules: Rules
  readonly #config: BaseConfig
  readonly #call: CallHook
  readonly #machine: () => Machine

  /** `machine` throws while the state is ahead of the log. */
  constructor(rules: Rules, config: BaseConfig, call: CallHook, machine: () => Machine) {
    this.#rules = rules
    this.#config = config
    this.#call = call
    this.#machine = machine
  }

  viewing(): Attempt<unknown> {
    const { state, game } = this.#machine()
    const quickly = (): unknown => {
      const view = this.#rules.view(state.world.game, factsWithout(game.context, this.erased))
      if (this.erased.length === 0) return view
      return anonymized(this.#rules, this.#config, view, this.erased) ?? view
    }
    return {
      bounded: this.#rules.boundedHooks !== undefined,
      quickly,
      carefully: () => this.#call('view', quickly),
    }
  }

  view(): unknown {
    return this.viewing().carefully()
  }

  /** A view as the API and spectators get it. Players need the whole of it, even if the rules can't clean it. */
  forOutsiders(view: unknown): unknown {
    return this.erased.length === 0 ? view : viewWithout(this.#rules, this.#config, view, this.erased)
  }

  get hasPrivateViews(): boolean {
    return this.#rules.privateView !== undefined
  }

  /** All the views that `use` asks for share one time limit, so that a full battle holds a node no longer than one hook. */
  viewingPrivately<T>(use: (viewOf: PrivateViewOf) => T): Attempt<T> {
    const { game, seats } = this.#machine()
    const facts = factsWithout(game.context, this.erased)
    const quickly = (): T => use((id) => game.privateView(seats.seatOf(id)?.player, facts))
    return { quickly, carefully: () => this.#call('privateView', quickly) }
  }

  /** Each player's by their ID, as they would be sent. It throws for one that JSON can't hold. */
  privateViews(): Map<string, Json> {
    if (!this.hasPrivateViews) return new Map()
    return this.viewingPrivately((viewOf) => {
      const views = new Map<string, Json>()
      for (const { player } of this.#machine().state.seats) {
        const text = JSON.stringify(viewOf(player.id))
        if (text !== undefined) views.set(player.id, JSON.parse(text))
      }
      return views
    }).carefully()
  }

  roster(): RosterEntry[] {
    return unnamed(rosterOf(this.#rules, this.#machine(), this.#call), this.erased)
  }
}
