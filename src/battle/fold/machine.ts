import type { Rules } from '../../rules/rules.js'
import type { Definition } from '../definition.js'
import { Game } from './game.js'
import type { Command, Segment } from './log-format.js'
import { obey } from './orders.js'
import type { Reply } from './replies.js'
import type { FoldState } from './state.js'
import { Table } from './table.js'

/** A node with players writes to the log this often, so that the players of a dead one can be shown offline. */
export const PRESENCE_MS = 10_000

// A checkpoint falls after 20,000 commands or 1,000 segments, or a mix of the two.
const CHECKPOINT_WORK = 20_000
const SEGMENT_WORK = 20

/** Steps one state through segments. After a throw the state is spoilt, and the machine must be dropped. */
export class Machine {
  readonly state: FoldState
  readonly game: Game
  readonly table: Table

  constructor(rules: Rules, definition: Definition, state: FoldState) {
    this.state = state
    this.game = new Game(rules, definition, state)
    this.table = new Table(state, this.game)
  }

  step({ batches }: Segment, replies: Reply[]): void {
    const { state } = this
    state.position++
    state.work += SEGMENT_WORK
    for (const [node, serial, stamp, commands] of batches) {
      if (serial <= (state.nodes.get(node)?.serial ?? 0)) continue
      this.#advance(stamp)
      state.nodes.set(node, { serial, stamp: state.stamp })
      state.work += commands.length
      for (const command of commands) {
        if (command[0] !== 'order') state.usage.set(command[1], (state.usage.get(command[1]) ?? 0) + 1)
        this.run(node, command, replies)
      }
    }
    this.#refreshPresence()
    if (state.work >= CHECKPOINT_WORK || state.endMark) state.work = 0
    this.game.check()
  }

  /** Once the battle is over this changes nothing, and only answers. */
  run(node: string, command: Command, replies: Reply[]): void {
    const [, id, link] = command
    if (command[0] === 'act') this.table.act(node, link, id, command[3], command[4], replies)
    else if (command[0] === 'join') this.table.join(node, link, id, command[3], replies)
    else if (command[0] === 'leave') this.table.leave(node, link, id)
    else {
      const refusal = obey(this.state, this.table, id, command[3], replies)
      replies.push({ type: 'obeyed', node, link, refusal })
    }
    this.#markEnd(command)
  }

  #advance(stamp: number): void {
    const { state } = this
    if (state.endMark) return
    state.stamp = Math.max(state.stamp, stamp)
    if (state.paused) state.zeroStamp = state.stamp - state.nowMs
    else this.game.advance(state.stamp - state.zeroStamp)
    this.#markEnd(null)
  }

  #markEnd(command: Command | null): void {
    const { state } = this
    if (state.world.endReason === null || state.endMark) return
    const [player, seq] = command?.[0] === 'act' ? [command[1], command[3]] : [null, null]
    state.endMark = { position: state.position, stamp: state.stamp, player, seq }
  }

  #refreshPresence(): void {
    const { seats, nodes, stamp } = this.state
    for (const { node, player } of seats) {
      player.online = node !== null && stamp - (nodes.get(node)?.stamp ?? 0) < 3 * PRESENCE_MS
    }
  }
}
