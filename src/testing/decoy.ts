import type { Definition } from '../engine/definition.js'
import type { Command, Entrant } from '../engine/log-format.js'
import type { Rules } from '../rules/rules.js'
import { untimedFold, writeUntimed } from './untimed.js'

/**
 * Running a step twice can't expose what `setup` or `join` left in a variable outside the state, such as a Map
 * of players' stats: both runs read the same. So between them, a battle that is a little different overwrites it.
 */
export class Decoy {
  readonly #rules: Rules
  readonly #definition: Definition
  readonly #entrants = new Map<string, Entrant>()

  constructor(rules: Rules, definition: Definition) {
    this.#rules = rules
    this.#definition = definition
  }

  /** Runs `work` after the other battle has begun. `commands` are those that the real one has just folded. */
  around<T>(commands: readonly Command[], work: () => T): T {
    const entrants = [...this.#entrants]
    for (const command of commands) {
      if (command[0] === 'join' && !this.#entrants.has(command[1])) this.#entrants.set(command[1], command[3])
    }
    this.#begin({ ...this.#definition, seed: `not ${this.#definition.seed}` }, entrants.map(alter).reverse())
    const result = work()
    this.#begin(this.#definition, [...this.#entrants])
    return result
  }

  #begin(definition: Definition, entrants: readonly [string, Entrant][]): void {
    // Each with a hold, in case joining has a cost.
    const joins = entrants.map(([player, entrant], link): Command => ['join', player, link, entrant, link])
    const batch = { node: 'decoy', serial: 1, stamp: definition.createdAt, commands: JSON.stringify(joins) }
    writeUntimed(untimedFold(this.#rules, definition), batch)
  }
}

function alter([player, { name = player, stats = {} }]: [string, Entrant]): [string, Entrant] {
  const text = JSON.stringify(stats, (_, value) => {
    if (typeof value === 'number') return value > 1 ? value - 1 : value + 1
    return typeof value === 'boolean' ? !value : value
  })
  return [player, { name: `not ${name}`, stats: JSON.parse(text) }]
}
