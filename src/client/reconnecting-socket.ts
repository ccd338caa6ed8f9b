import { SUBPROTOCOLS } from '../protocol/compact.js'
import { isRetryable, LasthitError } from '../protocol/errors.js'
import { HEARTBEAT_MS } from '../protocol/limits.js'
import type { ClientMessage } from '../protocol/messages.js'
import { Codec, type Incoming } from './codec.js'

const FIRST_RETRY_MS = 250
const MAX_RETRY_MS = 5000
/** A ticket can expire while an app sleeps. So many in a row mean that the function gives no fresh ones. */
const MAX_EXPIRED_TICKETS = 3

export interface SocketOptions {
  /** The server, such as `wss://battles.example.com`. Given several, each reconnect tries the next. */
  readonly url: string | readonly string[]
  /** A function is called for each connection, so that a ticket never expires in mid-battle. */
  readonly ticket?: string | (() => string | Promise<string>)
  /** `json` makes frames readable in a browser's tools, and several times larger. */
  readonly encoding?: 'compact' | 'json'
  /** How long the server may be silent before the connection is given up for a new one. */
  readonly silenceMs?: number
}

export interface SocketListener {
  /** The first message of each connection. */
  join(token: string | undefined): ClientMessage
  onMessage(message: Incoming): void
  /** The connection is lost, and another will follow. `why` is the server's reason, if it gave one. */
  onDown(why: LasthitError | null): void
  /** The server refused for good. */
  onRefused(error: LasthitError): void
}

/** A WebSocket that comes back by itself. */
export class ReconnectingSocket {
  readonly #options: SocketOptions
  readonly #path: string
  readonly #listener: SocketListener
  #socket: WebSocket | null = null
  #codec = new Codec('')
  #timer: ReturnType<typeof setTimeout> | undefined
  #connections = 0
  #failures = 0
  #expiredTickets = 0
  #closed = false

  constructor(options: SocketOptions, path: string, listener: SocketListener) {
    this.#options = options
    this.#path = path
    this.#listener = listener
    // A URL can be refused at once, and the owner is not built yet, nor has anyone had a chance to listen.
    queueMicrotask(() => void this.#connect())
  }

  /** `action` is JSON text. */
  sendAct(seq: number, action: string): void {
    this.#socket?.send(this.#codec.encodeAct(seq, action))
  }

  close(): void {
    this.#closed = true
    this.#hangUp()
  }

  async #connect(): Promise<void> {
    const { url, encoding } = this.#options
    let token: string | undefined
    try {
      token = await this.#ticket()
    } catch {
      // The studio's backend may be out of reach for the same reason that the connection was lost.
      this.#retry()
      return
    }
    // Node 20 has no WebSocket of its own. package.json's `browser` keeps this import out of bundles.
    const Socket = globalThis.WebSocket ?? ((await import('ws')).default as unknown as typeof WebSocket)
    if (this.#closed) return
    const urls = [url].flat()
    const base = urls[this.#connections++ % urls.length]?.replace(/^http/, 'ws').replace(/\/$/, '')
    try {
      this.#adopt(new Socket(`${base}${this.#path}`, encoding === 'json' ? [] : [...SUBPROTOCOLS]), token)
    } catch (error) {
      this.#refuse(new LasthitError('bad_url', `Can't connect to ${base}: ${(error as Error).message}`))
    }
  }

  get #silenceMs(): number {
    return this.#options.silenceMs ?? 2.5 * HEARTBEAT_MS
  }

  /** A request made as the network changes may never be answered. */
  async #ticket(): Promise<string | undefined> {
    const { ticket } = this.#options
    if (this.#closed) return undefined
    if (typeof ticket !== 'function') return ticket
    const silence = new Promise<never>((_, reject) => {
      this.#timer = setTimeout(reject, this.#silenceMs)
    })
    try {
      return await Promise.race([ticket(), silence])
    } finally {
      clearTimeout(this.#timer)
    }
  }

  #adopt(socket: WebSocket, token: string | undefined): void {
    let heardAt = performance.now()
    let refusal: LasthitError | undefined
    const watch = (): void => {
      const leftMs = heardAt + this.#silenceMs - performance.now()
      if (leftMs > 0) this.#timer = setTimeout(watch, leftMs)
      else this.#retry()
    }
    this.#socket = socket
    socket.binaryType = 'arraybuffer'
    socket.onopen = () => {
      this.#codec = new Codec(socket.protocol)
      socket.send(JSON.stringify(this.#listener.join(token)))
    }
    socket.onmessage = ({ data }) => {
      heardAt = performance.now()
      for (const message of this.#codec.decode(data)) {
        if (message.type === 'error')
          refusal = new LasthitError(message.code, message.message, { reason: message.reason })
        else this.#failures = this.#expiredTickets = 0
        this.#listener.onMessage(message)
      }
    }
    // A close always follows.
    socket.onerror = () => {}
    socket.onclose = ({ code }) => {
      if (isRetryable(code) || this.#mayRenew(refusal)) this.#retry(refusal)
      else this.#refuse(refusal ?? new LasthitError('bad_frame', `The server closed with ${code}.`))
    }
    watch()
  }

  #mayRenew(refusal: LasthitError | undefined): boolean {
    if (refusal?.reason !== 'expired' || typeof this.#options.ticket !== 'function') return false
    return ++this.#expiredTickets < MAX_EXPIRED_TICKETS
  }

  /** Waits a random part of a growing delay, so that the clients of a dead node do not all come back at once. */
  #retry(why: LasthitError | null = null): void {
    if (this.#closed) return
    this.#hangUp()
    const delayMs = Math.random() * Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++)
    this.#timer = setTimeout(() => void this.#connect(), delayMs)
    this.#listener.onDown(why)
  }

  #refuse(error: LasthitError): void {
    this.close()
    this.#listener.onRefused(error)
  }

  #hangUp(): void {
    clearTimeout(this.#timer)
    const socket = this.#socket
    if (!socket) return
    this.#socket = null
    socket.onopen = socket.onmessage = socket.onclose = null
    socket.close()
  }
}
