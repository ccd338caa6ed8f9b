import { battleRequestSchema, draftBattle } from '../engine/definition.js'
import type { Command } from '../engine/log-format.js'
import { Prices } from '../engine/prices.js'
import type { Reply } from '../engine/replies.js'
import type { Award } from '../engine/verdict.js'
import { LasthitError } from '../protocol/errors.js'
import type { Json, JsonObject } from '../protocol/json.js'
import type { Outcome } from '../protocol/messages.js'
import { type Item, parseOrThrow } from '../protocol/values.js'
import type { BaseConfig, Rules, Team } from '../rules/rules.js'
import { CheckedFold } from './checked-fold.js'
import { Inventories, type Inventory } from './inventories.js'

type Loose<T> = T extends readonly (infer Element)[]
  ? readonly Loose<Element>[]
  : T extends object
    ? { readonly [Key in keyof T]?: Loose<T[Key]> }
    : T

export interface TestOptions<Config> {
  /** As in a request: the rules' schema checks it and fills in the defaults. */
  readonly config?: Loose<Config>
  readonly teams?: readonly Team[]
  readonly host?: string
  /** What each player has at the start, such as `{ ann: { elixir: 2 } }`. Costs are taken from it. */
  readonly inventory?: Readonly<Record<string, Inventory>>
  /** The same seed gives the same rolls. */
  readonly seed?: string | number
  /** How long before its start the battle is created. */
  readonly lobbyMs?: number
}

/** What a client would hear: a result, or an error. */
export interface Answer {
  readonly result?: Json
  readonly error?: { readonly code: string; readonly message?: string }
}

/** A battle on the server's own engine, with no store and a clock that only `advance` moves. */
export class TestBattle<Config extends BaseConfig, State, Action, View, PrivateView = unknown> {
  readonly #checked: CheckedFold
  readonly #inventories: Inventories
  readonly #links = new Map<string, number>()
  #lastLink = 0
  #stamp = 0

  constructor(rules: Rules<Config, State, Action, unknown, View, PrivateView>, options: TestOptions<Config>) {
    const { seed = 0, lobbyMs = 0, inventory = {}, ...rest } = options
    const body = { ...rest, rules: rules.name, startsAt: new Date(lobbyMs).toISOString() }
    const draft = draftBattle('test', parseOrThrow(battleRequestSchema, body, 'bad_request'), rules)
    this.#inventories = new Inventories(inventory)
    const price = new Prices(rules, draft.config).host
    const hostHold =
      draft.host !== null && price.length > 0 ? this.#inventories.take(draft.host, price) : undefined
    if (typeof hostHold === 'object') throw new LasthitError(hostHold.code, hostHold.message)
    this.#checked = new CheckedFold(rules, { ...draft, hostHold, createdAt: 0, seed: `${seed}` })
  }

  /** Connects a player, or connects them again. The answer is empty unless they are refused. */
  join(player: string, ticket: { readonly name?: string; readonly stats?: JsonObject } = {}): Answer {
    const link = ++this.#lastLink
    const { fold } = this.#checked
    const price = fold.owesEntry(player) ? fold.prices?.join : []
    const reply = this.#send(`${player} joining`, ['join', player, link, ticket], price)
    if (reply?.type === 'dropped') return { error: { code: reply.code, message: reply.message } }
    this.#links.set(player, link)
    return {}
  }

  act(player: string, action: Action): Answer {
    const seat = this.#checked.fold.state.seats.find((seat) => seat.player.id === player)
    const { fold } = this.#checked
    const input = fold.toInput(action as Json)
    const command: Command = ['act', player, this.#linkOf(player), (seat?.lastSeq ?? 0) + 1, input]
    const reply = this.#send(`${player} sending ${JSON.stringify(action)}`, command, fold.priceOf(input))
    if (reply?.type !== 'ack') throw new Error(`${player}'s action got no answer`)
    return JSON.parse(`{${reply.answer}}`)
  }

  leave(player: string): void {
    this.#send(`${player} leaving`, ['leave', player, this.#linkOf(player)])
    this.#links.delete(player)
  }

  /** Moves battle time on, firing the timers that fall due and ending the battle at its time limit. */
  advance(ms: number): void {
    if (!Number.isSafeInteger(ms) || ms < 0) throw new RangeError(`can't advance by ${ms} ms`)
    this.#stamp += ms
    this.#step(`advancing from ${this.nowMs} ms by ${ms}`, [])
  }

  /** Removes a player for good, as an operator would. */
  kick(player: string): void {
    const order = { kind: 'kick', player, reason: 'test' } as const
    const reply = this.#send(`kicking ${player}`, ['order', `kick ${++this.#lastLink}`, 0, order])
    if (reply?.type === 'obeyed' && reply.refusal) throw new Error(`can't kick ${player}: ${reply.refusal}`)
    this.#links.delete(player)
  }

  /** Ends the battle as an operator would. */
  cancel(): void {
    this.#send('cancelling', ['order', 'cancel', 0, { kind: 'cancel', reason: 'test' }])
  }

  get nowMs(): number {
    return this.#checked.fold.state.nowMs
  }

  /** A copy of what clients see. */
  get view(): View {
    return structuredClone(this.#checked.fold.shown.view()) as View
  }

  /** A copy of what this player alone sees. */
  privateViewOf(player: string): PrivateView {
    const view = this.#checked.fold.shown.privateViews().get(player)
    if (view === undefined)
      throw new Error(`${player} has no private view: that takes a privateView hook, a join and no kick`)
    return view as PrivateView
  }

  /** A copy of the rules' own state, hidden parts included. */
  get state(): State {
    return structuredClone(this.#checked.fold.state.world.game) as State
  }

  /** Null until the battle is over. */
  get outcome(): Outcome | null {
    const { fold } = this.#checked
    return fold.ended ? fold.verdict().outcome : null
  }

  /** Each participant's rank, contribution, grants and missed tiers, best first. */
  get awards(): readonly Award[] {
    return this.#checked.fold.verdict().awards
  }

  /** What a player is paid, in the order of the grants. */
  rewardsOf(player: string): Item[] {
    const grants = this.awards.find((award) => award.player === player)?.grants ?? []
    return grants.map(({ item, amount }) => ({ item, amount }))
  }

  /** What a player has now: less their costs and, once the battle is over, with their refunds and rewards. */
  inventoryOf(player: string): Inventory {
    return this.#inventories.of(player)
  }

  #linkOf(player: string): number {
    const link = this.#links.get(player)
    if (link === undefined)
      throw new Error(`${player} is not connected: call join first, and check its answer`)
    return link
  }

  #send(during: string, command: Command, price: readonly Item[] = []): Reply | undefined {
    const charged = price.length > 0 && !this.#checked.fold.ended
    const paid = charged ? [...command, this.#inventories.take(command[1], price)] : command
    return this.#step(during, [paid as Command]).findLast((reply) => reply.type !== 'hold')
  }

  #step(during: string, commands: readonly Command[]): Reply[] {
    const { fold } = this.#checked
    const wasOver = fold.ended
    const replies = this.#checked.step(during, this.#stamp, commands)
    for (const reply of replies)
      if (reply.type === 'hold' && !reply.used) this.#inventories.giveBack(reply.hold)
    if (fold.ended && !wasOver) {
      const { usedHolds, awards } = fold.verdict()
      this.#inventories.settle(usedHolds)
      for (const { player, grants } of awards) this.#inventories.add(player, grants)
    }
    return replies
  }
}

/** Starts a battle under `rules`. Any call on it throws a `RulesFault` if the rules would fail on a server. */
export function testBattle<Config extends BaseConfig, State, Action, Stats, View, PrivateView>(
  rules: Rules<Config, State, Action, Stats, View, PrivateView>,
  options: TestOptions<NoInfer<Config>> = {},
): TestBattle<Config, State, Action, View, PrivateView> {
  return new TestBattle(rules, options)
}
