import type { Definition } from '../engine/definition.js'
import type { Fold } from '../engine/fold.js'
import type { Command } from '../engine/log-format.js'
import { assertPlain } from '../engine/plain.js'
import type { Reply } from '../engine/replies.js'
import type { Verdict } from '../engine/verdict.js'
import type { Rules } from '../rules/rules.js'
import { withoutAmbient } from './ambient.js'
import { findDifference, findShared } from './compare.js'
import { Decoy } from './decoy.js'
import { RulesFault, threw } from './rules-fault.js'
import { untimedFold, writeUntimed } from './untimed.js'

const NODE = 'test'

/** Folds each step twice, as a node that was there from the start and as one that has just loaded a checkpoint. */
export class CheckedFold {
  readonly fold: Fold
  readonly #rules: Rules
  readonly #decoy: Decoy

  constructor(rules: Rules, definition: Definition) {
    this.#rules = rules
    this.#decoy = new Decoy(rules, definition)
    this.fold = watched('setup', () => {
      const fold = untimedFold(rules, definition)
      const twin = untimedFold(rules, definition)
      compare('setup', inspect('setup', fold, []), inspect('setup', twin, []))
      assertUnshared('setup', fold, twin)
      return fold
    })
  }

  /** `during` names the step in a fault's message. */
  step(during: string, stamp: number, commands: readonly Command[]): Reply[] {
    const { fold } = this
    if (fold.ended) return commands.flatMap((command) => fold.answerAfterEnd(NODE, command))
    const batch = { node: NODE, serial: fold.position + 1, stamp, commands: JSON.stringify(commands) }
    const twin = untimedFold(this.#rules, fold.definition, fold.save())
    return watched(during, () => {
      const { replies, faults } = writeUntimed(fold, batch)
      if (faults[0]) throw faults[0].error
      const first = inspect(during, fold, replies)
      const second = this.#decoy.around(commands, () =>
        inspect(during, twin, writeUntimed(twin, batch).replies),
      )
      compare(during, first, second)
      assertUnshared(during, fold, twin)
      return replies
    })
  }
}

function watched<T>(during: string, work: () => T): T {
  // A call to Math.random() is reported first: it says more than the difference that it causes.
  const outcome = withoutAmbient(during, () => {
    try {
      return { value: work() }
    } catch (error) {
      return { error }
    }
  })
  if ('value' in outcome) return outcome.value as T
  throw threw(during, outcome.error)
}

/** A copy of all that one node knows and would tell. */
function inspect(during: string, fold: Fold, replies: readonly Reply[]): unknown {
  const read = (): object => {
    const { game, ...engine } = fold.state.world
    return JSON.parse(JSON.stringify({ state: game, ...engine }))
  }
  assertPlain(fold.state.world.game, 'state')
  const before = read()
  const readOnly = <T>(hook: string, work: () => T): T => {
    const result = work()
    const change = findDifference(before, read())
    if (!change) return result
    throw new RulesFault(`${during}: ${hook} changed ${change.path} from ${change.first} to ${change.second}`)
  }
  const view = readOnly('view', () => fold.shown.view())
  assertPlain(view, 'view')
  const privateViews = fold.shown.hasPrivateViews
    ? readOnly('privateView', () => plainPrivateViews(fold))
    : []
  const verdict: Verdict | null = fold.ended ? readOnly('outcome or rewards', () => fold.verdict()) : null
  const answer = replies
    .filter((reply) => reply.type !== 'hold')
    .map((reply) => (reply.type === 'ack' ? JSON.parse(`{${reply.answer}}`) : reply))
    .at(-1)
  return structuredClone({
    ...before,
    answer,
    view,
    privateViews,
    outcome: verdict?.outcome,
    awards: verdict?.awards,
  })
}

/** By seat. */
function plainPrivateViews(fold: Fold): unknown[] {
  const { seats } = fold.state
  const views = fold.shown
    .viewingPrivately((viewOf) => seats.map(({ player }) => viewOf(player.id) ?? null))
    .quickly()
  for (const view of views) assertPlain(view, 'privateView')
  return views
}

function compare(during: string, first: unknown, second: unknown): void {
  const difference = findDifference(first, second)
  if (!difference) return
  throw new RulesFault(
    `${during}: ${difference.path} is ${difference.first} on one node and ${difference.second} on another. ` +
      'The rules must keep all that they know in the state, as plain JSON.',
  )
}

function assertUnshared(during: string, fold: Fold, twin: Fold): void {
  const { seats, world } = fold.state
  const shared = findShared({
    'battle.players': seats.map((seat) => seat.player),
    state: world.game,
    "another battle's state": twin.state.world.game,
  })
  if (!shared) return
  throw new RulesFault(
    `${during}: ${shared[0]} and ${shared[1]} are one object, and would be two after a checkpoint. Store a copy or an index.`,
  )
}
