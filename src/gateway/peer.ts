import { COMPACT_V1 } from '../protocol/compact.js'
import { closeCodeOf, closesSocket } from '../protocol/error-codes.js'
import { type ErrorReason, isStoreFault, LasthitError } from '../protocol/errors.js'
import { encodeMessage, type Outgoing } from '../protocol/frame.js'
import { nestsDeeperThan, wellFormedJson } from '../protocol/json.js'
import { HEARTBEAT_MS, MAX_ACT_BYTES, MAX_FRAME_BYTES, MAX_JSON_DEPTH } from '../protocol/limits.js'
import {
  type ActMessage,
  type ClientMessage,
  clientMessageSchema,
  type JoinMessage,
} from '../protocol/messages.js'
import { parseOrThrow } from '../protocol/values.js'
import { Bucket } from '../runtime/bucket.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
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

function decode(data: Buffer, binary: boolean, compact: boolean): ClientMessage {
  if (data.length > MAX_FRAME_BYTES)
    throw new LasthitError('too_large', `A frame may have ${MAX_FRAME_BYTES} bytes.`)
  if (binary) throw new LasthitError('bad_frame', 'Send JSON in text frames.')
  let json: unknown
  try {
    json = JSON.parse(data.toString())
  } catch {
    throw new LasthitError('bad_frame', 'The frame is not JSON.')
  }
  // Each level takes two brackets, so most acts are too short to need a look.
  if (data.length > 2 * MAX_JSON_DEPTH && nestsDeeperThan(json, MAX_JSON_DEPTH))
    throw new LasthitError('too_large', `JSON may nest ${MAX_JSON_DEPTH} deep.`)
  if (compact && Array.isArray(json)) json = { type: 'act', seq: json[0], action: json[1] }
  const message = parseOrThrow(clientMessageSchema, json, 'bad_message')
  if (message.type === 'act' && data.length > MAX_ACT_BYTES) {
    throw new LasthitError('too_large', `An act may have ${MAX_ACT_BYTES} bytes.`)
  }
  return message
}

/** One connection, whatever it is for: its frames, its one join, its heartbeats and how it closes. */
export class Peer implements SocketListener {
  readonly compact: boolean
  readonly openedAt = performance.now()
  session: Session | null = null
  readonly #socket: Socket
  readonly #v1: boolean
  readonly #parts: PeerParts
  readonly #onGone: (peer: Peer) => void
  readonly #controlFrames = new Bucket(CONTROL_FRAMES_PER_SECOND, CONTROL_FRAME_BURST)
  #joinSeen = false
  #admitted = false
  #gone = false
  #sent = false
  #quietSince = this.openedAt

  constructor(socket: Socket, subprotocol: string, parts: PeerParts, onGone: (peer: Peer) => void) {
    this.#socket = socket
    this.compact = subprotocol !== ''
    this.#v1 = subprotocol === COMPACT_V1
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
    if (!this.#socket.send(frames.map(this.#adapt))) this.#parts.metrics.drops.inc({ code: 'slow_reader' })
  }

  drop(code: string, message: string, reason?: ErrorReason): void {
    if (this.#gone) return
    this.#parts.metrics.drops.inc({ code: closesSocket(code) ? code : 'refused_by_rules' })
    this.#socket.send([this.#adapt(encodeMessage({ type: 'error', code, message, reason }))])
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
      const message = decode(data, binary, this.compact)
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

  readonly #adapt = (frame: Outgoing): Outgoing => {
    if (typeof frame === 'string') return wellFormedJson(frame)
    return (this.#v1 && frame.forV1) || frame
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
