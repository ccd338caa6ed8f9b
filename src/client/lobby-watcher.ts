import { LasthitError } from '../protocol/errors.js'
import type { LobbyPage } from '../protocol/feed.js'
import type { ShownLeague } from '../protocol/league-feed.js'
import type { LobbyFilter } from '../protocol/lobby.js'
import type { Status } from './battle-watcher.js'
import { deferred } from './deferred.js'
import { Emitter } from './emitter.js'
import { OverdueTimer } from './overdue-timer.js'
import { ReconnectingSocket, type SocketOptions } from './reconnecting-socket.js'

/** React Native may lack `toWellFormed`. */
const HALF_PAIRS = /[\ud800-\udfff]/gu

export interface LobbyOptions extends SocketOptions, LobbyFilter {
  /** From 1 to 10; the first if left out. */
  readonly page?: number
}

export interface LobbyEvents {
  lobby: LobbyPage
  status: Status
  /** The server refused for good, and the client has closed. */
  error: LasthitError
}

/** Follows one page of the list of live and recent battles, across reconnects. */
export class LobbyWatcher extends Emitter<LobbyEvents> {
  /** Null until `ready`. */
  lobby: LobbyPage | null = null
  leagues: readonly ShownLeague[] = []
  status: Status = 'connecting'
  /** Why the server ended the last connection, while the client tries again. */
  setback: LasthitError | null = null
  readonly #socket: ReconnectingSocket
  readonly #overdue = new OverdueTimer(() => this.#setStatus('waiting'))
  readonly #ready = deferred<void>()

  constructor(options: LobbyOptions) {
    super()
    const { page = 1, search, by, fought } = options
    const fields = Object.entries({ page, search: search?.replace(HALF_PAIRS, '\ufffd'), by, fought }).filter(
      ([, value]) => value || value === 0,
    )
    const query = fields.map(([name, value = '']) => `${name}=${encodeURIComponent(value)}`).join('&')
    this.#socket = new ReconnectingSocket(options, `/v1/lobby?${query}`, {
      join: (token) => ({ type: 'join', token }),
      onMessage: (message) => {
        if (message.type === 'leagues') this.leagues = message.leagues
        if (message.type !== 'lobby') return
        this.lobby = message
        this.setback = null
        this.#overdue.restart()
        this.#setStatus('live')
        this.#ready.resolve()
        this.emit('lobby', message)
      },
      onDown: (why) => {
        this.leagues = []
        this.setback = why
        this.#overdue.stop()
        if (this.lobby) this.#setStatus('reconnecting')
      },
      onRefused: (error) => {
        this.#onClosed(error)
        this.emit('error', error)
      },
    })
  }

  /** Resolves once there is a list. It rejects if the server refuses. */
  get ready(): Promise<void> {
    return this.#ready.promise
  }

  close(): void {
    this.#socket.close()
    this.#onClosed(new LasthitError('closed', 'The client was closed.'))
  }

  #onClosed(why: LasthitError): void {
    this.#overdue.stop()
    this.#ready.reject(why)
    this.#setStatus('closed')
  }

  #setStatus(status: Status): void {
    if (status === this.status) return
    this.status = status
    this.emit('status', status)
  }
}
