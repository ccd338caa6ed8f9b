import type { JsonObject } from './json.js'

/** What `lasthit dev` tells its page about a battle that someone wants to join. */
export interface JoinTerms {
  /** Whether its actions are those of a built-in mode. */
  readonly builtIn: boolean
  /** JSON Schemas, from the rules. */
  readonly action: JsonObject
  readonly stats: JsonObject
  /** Empty if anyone may join. */
  readonly seats: readonly { readonly player: string; readonly team: string }[]
}
