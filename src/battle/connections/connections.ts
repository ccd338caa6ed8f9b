import { tickMsOf } from '../../engine/definition.js'
import type { Fold, PrivateViewOf } from '../../engine/fold.js'
import type { Reply } from '../../engine/replies.js'
import type { Verdict } from '../../engine/verdict.js'
import { encodeMessage, type Outgoing, shareMessage } from '../../protocol/frame.js'
import type { FoldReader } from '../log/fold-reader.js'
import type { LogFollower } from '../log/log-follower.js'
import { PrivateView } from './private-view.js'
import { Ticker } from './ticker.js'

/** A tick goes this much early or late to share a write with acks. The next is due as if it had been on time. */
const TICK_SLACK_MS = 13
const LAST_TICK_WAIT_MS = 750

/** A player's connection, as a battle sees it. */
export interface Client {
  readonly player: string
  readonly compact: boolean
  /** Writes the frames together. `acks` of them answer actions. */
  send(frames: readonly Outgoing[], acks: number): void
  /** `joined` has been sent, so actions may follow. */
  onJoined(): void
  /** Closes the connection with an error. */
  drop(code: string, message: string): void
}

interface Connection {
  readonly client: Client
  /** Null if the rules have none. */
  readonly privateView: PrivateView | null
  /** The fold's answer to the join. It goes out with the next tick, since it holds that tick's state. */
  greeting: { lastSeq: number; resumed: boolean } | null
  stage: 'joining' | 'playing' | 'ended' | 'granted'
  frames: Outgoing[]
  acks: number
}

/** The players of one battle who are connected to this node, and all that is sent to them. */
export class Connections {
  readonly #fold: Fold
  readonly #reader: FoldReader
  readonly #onError: (error: unknown) => void
  readonly #byLink = new Map<number, Connection>()
  readonly #unsent = new Set<Connection>()
  readonly #ticker = new Ticker()
  #verdict: Verdict | null = null
  #paid: ReadonlySet<string> = new Set()
  #greetings = 0
  #waiting = false
  #tickDueAt = 0
  #tickAsked = false
  #timer: NodeJS.Timeout | undefined

  constructor({ fold, reader }: LogFollower, onError: (error: unknown) => void) {
    this.#fold = fold
    this.#reader = reader
    this.#onError = onError
  }

  get size(): number {
    return this.#byLink.size
  }

  get players(): string[] {
    return [...this.#byLink.values()].map(({ client }) => client.player)
  }

  enter(link: number, client: Client): void {
    const privateView = this.#fold.hasPrivateViews ? new PrivateView() : null
    this.#byLink.set(link, { client, privateView, greeting: null, stage: 'joining', frames: [], acks: 0 })
    if (this.#waiting) client.send([encodeMessage({ type: 'waiting', waiting: true })], 0)
  }

  exit(link: number): boolean {
    return this.#byLink.delete(link)
  }

  /** Queues a reply for its connection, if that is still here. `flush` sends it. */
  take(reply: Reply): void {
    const connection = this.#byLink.get(reply.link)
    if (!connection) return
    if (reply.type === 'ack') {
      this.#queue(connection, `{"type":"ack","seq":${reply.seq},${reply.answer}}`)
      connection.acks++
    } else if (reply.type === 'joined') {
      connection.greeting = { lastSeq: reply.lastSeq, resumed: reply.resumed }
      this.#greetings++
    } else if (reply.type === 'dropped') {
      this.#byLink.delete(reply.link)
      this.#write(connection)
      connection.client.drop(reply.code, reply.message)
    }
  }

  /**
   * Sends what is queued, and a tick with it if one is due. It lets the next segment go to MySQL first, which then
   * commits it while the sockets are written.
   */
  flushSoon(): void {
    if (this.#byLink.size > 0 && (this.#greetings > 0 || this.#ticker.isBehind(this.#fold))) {
      const waitMs = this.#tickDueAt - performance.now()
      const slackMs = this.#unsent.size > 0 ? TICK_SLACK_MS : 0
      if (waitMs < 1 + slackMs) this.#askForTick()
      else this.#timer ??= setTimeout(this.#onTimer, Math.ceil(waitMs + slackMs))
    }
    this.#writeSoon()
  }

  /** Keeps the last tick back for a moment, so that it goes out in one write with the outcome. */
  awaitOutcome(): void {
    this.#tickDueAt = performance.now() + LAST_TICK_WAIT_MS
  }

  /** Tells everyone the outcome, and those who are paid their grants. Nobody hears either twice. */
  conclude(verdict: Verdict, paid: ReadonlySet<string>): void {
    this.#verdict = verdict
    this.#paid = paid
    this.#askForTick()
  }

  setWaiting(waiting: boolean): void {
    if (waiting === this.#waiting) return
    this.#waiting = waiting
    const frame = shareMessage({ type: 'waiting', waiting })
    for (const connection of this.#byLink.values()) connection.client.send([frame], 0)
  }

  dropAll(code: string, message: string): void {
    clearTimeout(this.#timer)
    for (const link of this.#byLink.keys()) this.take({ type: 'dropped', node: '', link, code, message })
  }

  readonly #onTimer = (): void => {
    this.#timer = undefined
    this.flushSoon()
  }

  #writeSoon(): void {
    if (this.#unsent.size > 0) setImmediate(this.#writeUnsent)
  }

  readonly #writeUnsent = (): void => {
    for (const connection of this.#unsent) this.#write(connection)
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
    clearTimeout(this.#timer)
    this.#timer = undefined
    const now = performance.now()
    const onTime = Math.abs(now - this.#tickDueAt) <= 2 * TICK_SLACK_MS
    this.#tickDueAt = (onTime ? this.#tickDueAt : now) + tickMsOf(this.#fold.definition)
    this.#greetings = 0
    const tick = this.#ticker.next(this.#fold, view)
    for (const connection of this.#byLink.values()) {
      const { client, greeting } = connection
      const own = connection.privateView?.take()
      if (connection.stage !== 'joining') {
        for (const frame of tick(client.compact)) this.#queue(connection, frame)
        if (own) this.#queue(connection, `{"type":"private","view":${own}}`)
      } else if (greeting) {
        const { rules } = this.#fold.definition
        this.#queue(connection, this.#ticker.joined({ ...greeting, player: client.player, rules }, own))
        connection.stage = 'playing'
      }
      if (this.#verdict) this.#queueEnding(connection, this.#verdict)
    }
    this.#writeSoon()
  }

  #queueEnding(connection: Connection, { outcome, awards }: Verdict): void {
    const { player } = connection.client
    if (connection.stage === 'playing') {
      this.#queue(connection, encodeMessage({ type: 'ended', outcome }))
      connection.stage = 'ended'
    }
    if (connection.stage !== 'ended' || !this.#paid.has(player)) return
    connection.stage = 'granted'
    const items = awards
      .find((award) => award.player === player)
      ?.grants.map(({ item, amount }) => ({ item, amount }))
    if (items?.length)
      this.#queue(connection, encodeMessage({ type: 'granted', id: this.#fold.definition.id, items }))
  }

  #queue(connection: Connection, frame: Outgoing): void {
    if (connection.frames.push(frame) === 1) this.#unsent.add(connection)
  }

  #write(connection: Connection): void {
    const { client, frames, acks } = connection
    this.#unsent.delete(connection)
    connection.frames = []
    connection.acks = 0
    if (frames.length > 0) client.send(frames, acks)
    if (connection.greeting && connection.stage !== 'joining') {
      connection.greeting = null
      client.onJoined()
    }
  }
}
