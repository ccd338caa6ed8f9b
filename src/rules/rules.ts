import type { z } from 'zod'
import type { Json } from '../protocol/json.js'
import type { Item } from '../protocol/values.js'

/**
 * A game mode. Every node replays the same log through these hooks and must reach the same state, so they do
 * no I/O, take time and randomness from `battle` alone, and keep all they know in `state`.
 *
 * State is plain JSON: no Map, Set, class, undefined or NaN, no number past 2^53 - 1, and no object held in
 * two places. Hooks change it in place.
 */
export interface Rules<
  Config extends BaseConfig = BaseConfig,
  State = unknown,
  Action = unknown,
  Stats = unknown,
  View = unknown,
  PrivateView = unknown,
> {
  readonly name: string
  /** A battle keeps the version that it was created with. Raise it whenever a hook would answer differently. */
  readonly version: number
  readonly config: z.ZodType<Config>
  readonly action: z.ZodType<Action>
  /** Checks the `stats` of a player's first ticket, which is `{}` if the ticket has none. */
  readonly stats?: z.ZodType<Stats>
  /** Leaves out an action's fields, and stats, that are null or empty text, as C# serializers write unset ones. */
  readonly blankIsAbsent?: boolean
  /** Checks the state for plain JSON only after joins and when it is saved. A NaN from an action then parks the battle. */
  readonly keepsStatePlain?: boolean
  /** The hooks that always return, and so run with no time limit. Setting one costs more than most hooks do. */
  readonly boundedHooks?: 'views' | 'all'
  /** With this, a battle is created with rosters, and nobody else may play. */
  readonly teams?: { readonly count: number; readonly maxSize: number }

  /** What players pay. The server takes it before `join` or `act` runs, and returns it if they refuse. */
  costs?(config: Config): Costs<Action> | undefined
  setup(battle: Battle<Config>): State
  /** Runs on a player's first join only. A refusal, or a throw, keeps them out. */
  join?(state: State, player: Player, stats: Stats, battle: Battle<Config>): Refusal | undefined
  /** Returns the ack's result, or a refusal. A throw refuses the action and leaves the state as it was. */
  act(state: State, player: Player, action: Action, battle: Battle<Config>): Json | Refusal
  timer?(state: State, timer: Timer, battle: Battle<Config>): void
  /** What every player and spectator sees. It must not change the state. */
  view(state: State, battle: BattleFacts<Config>): View
  /** What this player alone sees, once they have joined. It runs at each tick, and must not change the state. */
  privateView?(state: State, player: Player, battle: BattleFacts<Config>): PrivateView
  /** Removes an erased player's name and stats from a copy of the view. It may be given one that it has cleaned. */
  anonymize?(view: View, player: string, config: Config): void
  /** The ranking that spectators see while the battle runs, best first. It must not change the state. */
  liveRanking?(state: State, battle: BattleFacts<Config>): readonly Standing[]
  /** Runs once the battle is over. `reason` is `timeout`, `cancelled`, or what was passed to `battle.end`. */
  outcome(state: State, reason: string, battle: BattleFacts<Config>): Standings
  /** Does not run for a cancelled battle, which has no winner and pays nothing. */
  rewards?(state: State, result: Result, battle: BattleFacts<Config> & Dice): readonly Reward[]
}

export interface BaseConfig {
  readonly durationMs: number
  /** For modes without rosters; 100 if left out. */
  readonly maxPlayers?: number
}

export interface Costs<Action = unknown> {
  /** The host pays this as the battle is created, and does not pay `join`. */
  readonly host?: readonly Item[]
  /** Paid once by each player. Whoever contributes nothing gets it back at the end. */
  readonly join?: readonly Item[]
  /** By the action's `type`, or by the action itself if that is a string. */
  readonly actions?: Readonly<Record<string, readonly Item[] | Pricing<Action>['price'] | undefined>>
}

/** A method, so that rules with actions of their own still count as `Rules`. */
interface Pricing<Action> {
  price(action: Action): readonly Item[]
}

export interface Player {
  readonly id: string
  /** The player's place in `battle.players`. It never changes, so state can keep players in an array. */
  readonly index: number
  /** From the first ticket; the ID until then, or if the ticket has none. */
  readonly name: string
  readonly team: string | null
  /** False for someone on a roster who has not come yet. */
  readonly joined: boolean
  readonly online: boolean
  /** An operator removed them. They keep their place in `battle.players`, and can't come back. */
  readonly kicked: boolean
}

export interface Team {
  readonly id: string
  readonly players: readonly string[]
}

export interface BattleFacts<Config = BaseConfig> {
  readonly id: string
  readonly config: Config
  /** The player who called the battle, if its creator named one. */
  readonly host: string | null
  readonly teams: readonly Team[]
  /** Whole rosters from the start, team by team; without rosters, players in the order that they joined. */
  readonly players: readonly Player[]
  /** Milliseconds since the start, pauses left out. Negative in the lobby. It never goes backwards. */
  readonly nowMs: number
  readonly over: boolean
}

export interface Dice {
  /** In [0, 1), from the battle's secret seed. */
  random(): number
}

export interface Battle<Config = BaseConfig> extends BattleFacts<Config>, Dice {
  /** Has the `timer` hook called at battle time `atMs`, a whole number after `nowMs`, before any later action. */
  schedule(atMs: number, name: string, data?: Json): void
  /** Ends the battle when the hook returns. Only the first call counts. */
  end(reason: string): void
}

export interface Timer {
  readonly name: string
  readonly data: Json
}

export interface Standing {
  readonly player: string
  readonly contribution: number
}

export interface Standings {
  readonly winner: string | null
  readonly winningTeam: string | null
  /** Everyone who took part, best first. */
  readonly ranking: readonly Standing[]
}

export interface Result extends Standings {
  readonly reason: string
}

export interface Reward {
  readonly player: string
  /** Why it is paid, such as `winner`. It goes into the ledger. */
  readonly tier: string
  readonly items: readonly Item[]
  /** With no items: why the player missed this tier, for whoever answers their complaint. */
  readonly missed?: string
}

// Registered, so that a refusal is known even if a studio's rules load a second copy of this package.
const REFUSAL: unique symbol = Symbol.for('lasthit.refusal')

export interface Refusal {
  readonly [REFUSAL]: true
  readonly code: string
  readonly message?: string
}

/** Answers an action or a join with an error. It undoes nothing, so refuse before changing the state. */
export function refuse(code: string, message?: string): Refusal {
  return { [REFUSAL]: true, code, message }
}

export function isRefusal(value: unknown): value is Refusal {
  return typeof value === 'object' && value !== null && REFUSAL in value
}

/** Returns the rules unchanged. It is there to infer their types. */
export function defineRules<Config extends BaseConfig, State, Action, Stats, View, PrivateView = unknown>(
  rules: Rules<Config, State, Action, Stats, View, PrivateView>,
): Rules<Config, State, Action, Stats, View, PrivateView> {
  return rules
}
