import type { Subprotocol } from '../protocol/compact.js'
import { closeCodeOf, closesSocket } from '../protocol/error-codes.js'
import { type ErrorReason, isStoreFault, LasthitError } from '../protocol/errors.js'
import { encodeMessage, type Outgoing } from '../protocol/frame.js'
import { HEARTBEAT_MS } from '../protocol/limits.js'
import type { ActMessage, JoinMessage } from '../protocol/messages.js'
import { Bucket } from '../runtime/bucket.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import { FrameDecoder } from './frame-decoder.js'
import { FrameEncoder } from './frame-encoder.js'
import type { Socket, SocketListener } from './transports/transport.js'

/** What a connection is for. A throw from `join` or `act` closes it with that error. */
export interface Session {
  join(message: JoinMessage): Promise<void>
  act(message: ActMessage): void
  /** Called once, perhaps while `join` is still running. */
  end(): void
}

export interface PeerParts {
  readonly metrics: Metrics
  readonly tasks: Tasks
  readonly joinTimeoutMs: number
}

const CONTROL_FRAMES_PER_SECOND = 10
/** Under the 60 unsent pongs at which ws cuts a connection with no code. */
const CONTROL_FRAME_BURST = 50
/** For checking a ticket and loading a battle. A studio's `verifyTicket` may never answer. */
const ADMIT_MS = 30_000

const HEARTBEAT = encodeMessage({ type: 'heartbeat' })

/** One connection, whatever it is for: its frames, its one join, its heartbeats and how it closes. */
export class Peer implements SocketListener {
  readonly subprotocol: Subprotocol
  readonly openedAt = performance.now()
  session: Session | null = null
  readonly #socket: Socket
  readonly #decoder: FrameDecoder
  readonly #encoder: FrameEncoder
  readonly #parts: PeerParts
  readonly #onGone: (peer: Peer) => void
  readonly #controlFrames = new Bucket(CONTROL_FRAMES_PER_SECOND, CONTROL_FRAME_BURST)
  #joinSeen = false
  #admitted = false
  #gone = false
  #sent = false
  #quietSince = this.openedAt

  constructor(socket: Socket, subprotocol: Subprotocol, parts: PeerParts, onGone: (peer: Peer) => void) {
    this.#socket = socket
    this.subprotocol = subprotocol
    this.#decoder = new FrameDecoder(subprotocol)
    this.#encoder = new FrameEncoder(subprotocol)
    this.#parts = parts
    this.#onGone = onGone
  }

  get gone(): boolean {
    return this.#gone
  }

  /** Whether its join has been accepted. */
  get admitted(): boolean {
    return this.#admitted
  }

  send(frames: readonly Outgoing[]): void {
    this.#sent = true
    if (!this.#socket.send(this.#encoder.encode(frames)))
      this.#parts.metrics.drops.inc({ code: 'slow_reader' })
  }

  drop(code: string, message: string, reason?: ErrorReason): void {
    if (this.#gone) return
    this.#parts.metrics.drops.inc({ code: closesSocket(code) ? code : 'refused_by_rules' })
    this.#socket.send(this.#encoder.encode([encodeMessage({ type: 'error', code, message, reason })]))
    // A close reason holds 123 bytes, and a mode's own code can be any text.
    this.#socket.close(closeCodeOf(code), code.slice(0, 30))
    this.onClose()
  }

  /** Closes with what a client may know of the error. The names of stores are for the log alone. */
  fail(error: unknown): void {
    const code = error instanceof LasthitError ? error.code : 'internal'
    if (code !== 'unavailable' && closesSocket(code) && error instanceof LasthitError) {
      this.drop(code, error.message, error.reason)
      return
    }
    this.#parts.tasks.report('a connection', error)
    if (isStoreFault(error)) this.drop('unavailable', 'A store that this needs is away. Try again.')
    else this.drop('internal', 'The server failed. Try again.')
  }

  onMessage(data: Buffer, binary: boolean): void {
    if (this.#gone) return
    try {
      const message = this.#decoder.decode(data, binary)
      if (this.#joinSeen !== (message.type === 'act')) {
        throw new LasthitError('bad_message', 'A connection sends one join, before anything else.')
      }
      this.#joinSeen = true
      if (message.type === 'act') this.session?.act(message)
      else void this.#join(message)
    } catch (error) {
      this.fail(error)
    }
  }

  onControlFrame(): void {
    if (!this.#controlFrames.take())
      this.drop('rate_limited', `A connection may send ${CONTROL_FRAMES_PER_SECOND} pings or pongs a second.`)
  }

  onClose(): void {
    if (this.#gone) return
    this.#gone = true
    this.session?.end()
    this.#onGone(this)
  }

  /** The gateway calls this a few times a second, which is cheaper than timers for each socket. */
  poll(now: number): void {
    const { joinTimeoutMs } = this.#parts
    if (!this.#joinSeen) {
      if (now - this.openedAt > joinTimeoutMs)
        this.drop('join_timeout', `No join came in ${joinTimeoutMs} ms.`)
      return
    }
    if (!this.#admitted && now - this.openedAt > joinTimeoutMs + ADMIT_MS)
      this.drop('unavailable', 'The join took too long. Try again.')
    if (!this.#sent && now - this.#quietSince > HEARTBEAT_MS - 1000) this.send([HEARTBEAT])
    if (this.#sent) this.#quietSince = now
    this.#sent = false
  }

  async #join(message: JoinMessage): Promise<void> {
    try {
      await this.session?.join(message)
      this.#admitted = true
    } catch (error) {
      this.fail(error)
    }
  }
}
