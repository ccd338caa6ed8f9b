import { tickMsOf } from '../../engine/definition.js'
import type { Fold } from '../../engine/fold.js'
import type { PrivateViewOf } from '../../engine/fold-views.js'
import type { Reply } from '../../engine/replies.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Subprotocol } from '../../protocol/compact.js'
import { encodeMessage, type Outgoing, type SharedFrame, shareMessage } from '../../protocol/frame.js'
import type { FoldReader } from '../log/fold-reader.js'
import type { LogFollower } from '../log/log-follower.js'
import type { BattleParts } from '../parts.js'
import { Connection } from './connection.js'
import { PrivateView } from './private-view.js'
import { TickTimer } from './tick-timer.js'
import { Ticker } from './ticker.js'

const LAST_TICK_WAIT_MS = 750

/** A player's connection, as a battle sees it. */
export interface Client {
  readonly player: string
  readonly subprotocol: Subprotocol
  /** Writes the frames together. `acks` of them answer actions. */
  send(frames: readonly Outgoing[], acks: number): void
  /** `joined` has been sent, so actions may follow. */
  onJoined(): void
  /** Closes the connection with an error. */
  drop(code: string, message: string): void
}

interface Ending {
  readonly frame: SharedFrame
  readonly awards: ReadonlyMap<string, Verdict['awards'][number]>
}

/** The players of one battle who are connected to this node, and all that is sent to them. */
export class Connections {
  readonly #parts: Pick<BattleParts, 'sends' | 'load'>
  readonly #fold: Fold
  readonly #reader: FoldReader
  readonly #onError: (error: unknown) => void
  readonly #byLink = new Map<number, Connection>()
  readonly #ticker = new Ticker()
  readonly #timer: TickTimer
  /** Those that were given acks since the last flush. */
  #answered: Connection[] = []
  #ending: Ending | null = null
  #paid: ReadonlySet<string> = new Set()
  #greetings = 0
  #waiting = false
  #tickAsked = false

  constructor(
    parts: Pick<BattleParts, 'sends' | 'load'>,
    { fold, reader }: LogFollower,
    onError: (error: unknown) => void,
  ) {
    this.#parts = parts
    this.#fold = fold
    this.#reader = reader
    this.#onError = onError
    this.#timer = new TickTimer(tickMsOf(fold.definition), parts.load, () => this.#askForTick())
  }

  get size(): number {
    return this.#byLink.size
  }

  get players(): string[] {
    return [...this.#byLink.values()].map(({ client }) => client.player)
  }

  enter(link: number, client: Client): void {
    const privateView = this.#fold.shown.hasPrivateViews ? new PrivateView() : null
    this.#byLink.set(link, new Connection(client, privateView))
    if (this.#waiting) client.send([encodeMessage({ type: 'waiting', waiting: true })], 0)
  }

  exit(link: number): boolean {
    return this.#byLink.delete(link)
  }

  /** Queues a reply for its connection, if that is still here. `flushSoon` sends it. */
  take(reply: Reply): void {
    const connection = this.#byLink.get(reply.link)
    if (!connection) return
    if (reply.type === 'ack') {
      connection.queue(reply)
      if (connection.acks++ === 0) this.#answered.push(connection)
      this.#parts.load.acks++
    } else if (reply.type === 'joined') {
      connection.greeting = { lastSeq: reply.lastSeq, resumed: reply.resumed }
      this.#greetings++
      this.#parts.load.joins++
    } else if (reply.type === 'dropped') {
      this.#byLink.delete(reply.link)
      connection.write()
      connection.client.drop(reply.code, reply.message)
    }
  }

  /**
   * Sends the acks, and a tick with them if one is due. It lets the next segment go to MySQL first, which then
   * commits it while the sockets are written.
   */
  flushSoon(): void {
    const [withAcks, withJoins] = [this.#answered.length > 0, this.#greetings > 0]
    if (this.#byLink.size > 0 && (withJoins || this.#ticker.isBehind(this.#fold)))
      this.#timer.request({ withAcks, withJoins })
    if (!withAcks) return
    this.#parts.sends.sendFirst(this.#answered)
    this.#answered = []
  }

  /** Keeps the last tick back for a moment, so that it goes out in one write with the outcome. */
  awaitOutcome(): void {
    this.#timer.hold(LAST_TICK_WAIT_MS)
  }

  /** Tells everyone the outcome, and those who are paid their grants. Nobody hears either twice. */
  conclude({ outcome, awards }: Verdict, paid: ReadonlySet<string>): void {
    this.#ending ??= {
      frame: shareMessage({ type: 'ended', outcome }),
      awards: new Map(awards.map((award) => [award.player, award])),
    }
    this.#paid = paid
    this.#askForTick()
  }

  setWaiting(waiting: boolean): void {
    if (waiting === this.#waiting) return
    this.#waiting = waiting
    const frame = shareMessage({ type: 'waiting', waiting })
    for (const connection of this.#byLink.values()) connection.queue(frame)
    this.#parts.sends.sendInSlices([...this.#byLink.values()])
  }

  dropAll(code: string, message: string): void {
    this.#timer.cancel()
    for (const link of this.#byLink.keys()) this.take({ type: 'dropped', node: '', link, code, message })
  }

  #askForTick(): void {
    if (this.#tickAsked) return
    this.#tickAsked = true
    this.#reader.read((view) => this.#tick(view), this.#comparePrivateViews).catch(this.#onError)
  }

  readonly #comparePrivateViews = (viewOf: PrivateViewOf): void => {
    for (const { client, privateView, stage, greeting } of this.#byLink.values())
      if (stage !== 'joining' || greeting) privateView?.compare(viewOf(client.player))
  }

  #tick(view: unknown): void {
    this.#tickAsked = false
    this.#timer.onTick()
    this.#greetings = 0
    const tick = this.#ticker.next(this.#fold, view)
    const connections = [...this.#byLink.values()]
    for (const connection of connections) {
      const { client, greeting } = connection
      const own = connection.privateView?.take()
      if (connection.stage !== 'joining') {
        for (const frame of tick(client.subprotocol)) connection.queue(frame)
        if (own) connection.queue(`{"type":"private","view":${own}}`)
      } else if (greeting) {
        const head = { ...greeting, player: client.player, rules: this.#fold.definition.rules }
        connection.queue(own ? this.#ticker.joinedPrivately(head, own) : this.#ticker.joined(head))
        connection.stage = 'playing'
      }
      if (this.#ending) this.#queueEnding(connection, this.#ending)
    }
    this.#parts.sends.sendInSlices(connections)
  }

  #queueEnding(connection: Connection, { frame, awards }: Ending): void {
    const { player } = connection.client
    if (connection.stage === 'playing') {
      connection.queue(frame)
      connection.stage = 'ended'
    }
    if (connection.stage !== 'ended' || !this.#paid.has(player)) return
    connection.stage = 'granted'
    const items = awards.get(player)?.grants.map(({ item, amount }) => ({ item, amount }))
    if (items?.length)
      connection.queue(encodeMessage({ type: 'granted', id: this.#fold.definition.id, items }))
  }
}
