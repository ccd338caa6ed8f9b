import type { Rules } from '../rules/rules.js'
import type { Definition } from './definition.js'
import { Game } from './game.js'
import { isUsed, release } from './holds.js'
import {
  type Command,
  checkFormat,
  type Outage,
  paymentOf,
  type Segment,
  unknownFormat,
} from './log-format.js'
import { obey } from './orders.js'
import { outagesAfter, overlapMs } from './outages.js'
import { Presence } from './presence.js'
import type { Reply } from './replies.js'
import { Seats } from './seats.js'
import type { FoldState } from './state.js'
import { chargeCommand } from './usage.js'

// A checkpoint falls after 20,000 commands or 1,000 segments, or a mix of the two.
const CHECKPOINT_WORK = 20_000
const SEGMENT_WORK = 20

/** Steps one state through segments. After a throw the state is spoilt, and the machine must be dropped. */
export class Machine {
  readonly state: FoldState
  readonly game: Game
  readonly seats: Seats
  readonly #presence: Presence
  /** The place in its segment of the command that is running. */
  commandIndex = 0

  constructor(rules: Rules, definition: Definition, state: FoldState) {
    this.state = state
    this.game = new Game(rules, definition, state)
    this.seats = new Seats(state, this.game, definition)
    this.#presence = new Presence(state)
  }

  step({ format = 1, outages = [], threw, batches }: Segment, onRun?: (command: Command) => void): Reply[] {
    checkFormat(format)
    const { state } = this
    const replies: Reply[] = []
    const refused = threw?.length ? new Set(threw) : null
    state.format = format
    state.position++
    state.work += SEGMENT_WORK
    this.commandIndex = 0
    for (const [node, serial, stamp, commands] of batches) {
      if (serial <= (state.nodes.get(node)?.serial ?? 0)) {
        this.commandIndex += commands.length
        continue
      }
      this.#advance(stamp, outages)
      this.#presence.noteBatch(node, serial)
      state.work += commands.length
      for (const command of commands) {
        this.game.refusing = refused?.has(this.commandIndex) ?? false
        this.run(node, command, replies)
        if (command[0] !== 'order' && command[0] !== 'release') chargeCommand(state, command, this.#isSeated)
        this.commandIndex++
        onRun?.(command)
      }
    }
    state.outages = outagesAfter(state.stamp, outages)
    this.#presence.refresh()
    if (state.work >= CHECKPOINT_WORK || state.endMark) state.work = 0
    if (state.work === 0 || this.game.needsCheck) this.game.check()
    return replies
  }

  /** Once the battle is over this changes nothing, and only answers. */
  run(node: string, command: Command, replies: Reply[]): void {
    const [type, id, link] = command
    const payment = this.game.prices ? paymentOf(command) : undefined
    if (command[0] === 'act') this.seats.act(node, link, id, command[3], command[4], payment, replies)
    else if (command[0] === 'join') this.seats.join(node, link, id, command[3], payment, replies)
    else if (command[0] === 'release') release(this.state, id, command[3])
    else if (command[0] === 'leave') this.seats.leave(node, link, id)
    else if (command[0] === 'order') {
      const refusal = obey(this.state, this.seats, id, command[3], replies)
      replies.push({ type: 'obeyed', node, link, refusal })
    } else throw unknownFormat(`the command ${JSON.stringify(type)}`)
    if (typeof payment === 'number')
      replies.push({ type: 'hold', node, link, hold: payment, used: isUsed(this.state, id, payment) })
    this.#markEnd(command)
  }

  readonly #isSeated = (player: string): boolean => this.seats.seatOf(player) !== undefined

  #advance(stamp: number, outages: readonly Outage[]): void {
    const { state } = this
    if (state.endMark) return
    // An outage in the lobby puts nothing off, so a scheduled battle keeps its start.
    const runningSince = Math.max(state.stamp, state.zeroStamp)
    state.stamp = Math.max(state.stamp, stamp)
    if (state.paused) state.zeroStamp = state.stamp - state.nowMs
    else {
      state.zeroStamp += overlapMs(outages, runningSince, state.stamp)
      this.game.advance(state.stamp - state.zeroStamp)
    }
    this.#markEnd(null)
  }

  #markEnd(command: Command | null): void {
    const { state } = this
    if (state.world.endReason === null || state.endMark) return
    const [player, seq] = command?.[0] === 'act' ? [command[1], command[3]] : [null, null]
    state.endMark = { position: state.position, stamp: state.stamp, player, seq }
  }
}
