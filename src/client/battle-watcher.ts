import { LasthitError } from '../protocol/errors.js'
import type { RosterEntry, ShownReward } from '../protocol/feed.js'
import type { Json } from '../protocol/json.js'
import type { ClientMessage, Clock, Outcome, ServerMessage } from '../protocol/messages.js'
import { applyChanges, applyPatch } from '../protocol/patch.js'
import type { Item } from '../protocol/values.js'
import type { Incoming } from './codec.js'
import { deferred } from './deferred.js'
import { Emitter } from './emitter.js'
import { OverdueTimer } from './overdue-timer.js'
import { ReconnectingSocket, type SocketOptions } from './reconnecting-socket.js'

export interface BattleOptions extends SocketOptions {
  readonly battle: string
  /** For a spectator: also get the `roster`, and notice within seconds when the server goes quiet. */
  readonly details?: boolean
}

/** `waiting` is connected, while the server waits for one of its stores or is overdue. */
export type Status = 'connecting' | 'live' | 'waiting' | 'reconnecting' | 'closed'

export interface BattleEvents<View, PrivateView = Json> {
  /** A new object each time, which shares with the last whatever did not change. */
  state: View
  /** For a player: what they alone see, after each join and each change. */
  privateView: PrivateView
  status: Status
  clock: Clock
  ended: Outcome
  /** For a player: their rewards are in their inventory. */
  granted: { readonly id: string; readonly items: readonly Item[] }
  /** For a spectator: everyone's rewards, after the ending and again as more of them are paid. */
  rewards: readonly ShownReward[]
  /** For a spectator with `details`. */
  roster: readonly RosterEntry[]
  /** For a spectator with `details`: how many actions the players have sent, each second that it grows. */
  acted: number
  /** The server refused for good, and the client has closed. */
  error: LasthitError
}

/** Follows a battle: its state, its clock and its outcome, across reconnects. */
export class BattleWatcher<View = Json, PrivateView = Json> extends Emitter<BattleEvents<View, PrivateView>> {
  /** The name of the battle's mode, once `ready`. */
  rules = ''
  /** The position in the log that `state` shows. */
  position = 0
  status: Status = 'connecting'
  /** Why the server ended the last connection, such as `battle_parked`, while the client tries again. */
  setback: LasthitError | null = null
  outcome: Outcome | null = null
  /** For a spectator: null until the ending. */
  rewards: readonly ShownReward[] | null = null
  /** For a spectator: how far the feed is behind the players. */
  delayMs = 0
  /** For a spectator: the event that the battle counts toward. */
  event: string | null = null
  /** For a spectator with `details`: everyone with a seat, in the order of the seats. */
  roster: readonly RosterEntry[] = []
  protected readonly socket: ReconnectingSocket
  readonly #ready = deferred<void>()
  readonly #ended = deferred<Outcome>()
  readonly #overdue: OverdueTimer | null
  #state: Json = null
  #clock: Clock = { timeMs: 0, deadlineMs: 0, paused: true }
  #clockAt = 0
  #waiting = false

  constructor(options: BattleOptions, path = '/v1/watch') {
    super()
    const query = `battle=${encodeURIComponent(options.battle)}${options.details ? '&details=1' : ''}`
    this.#overdue = options.details ? new OverdueTimer(() => this.#setStatus('waiting')) : null
    this.socket = new ReconnectingSocket(options, `${path}?${query}`, {
      join: (token) => this.joinMessage(token),
      onMessage: (message) => this.#receive(message),
      onDown: (why) => {
        this.setback = why
        this.#waiting = false
        this.#overdue?.stop()
        if (this.status !== 'connecting') this.#setStatus('reconnecting')
      },
      onRefused: (error) => {
        this.onClosed(error)
        this.emit('error', error)
      },
    })
  }

  /** Resolves once there is a state. It rejects if the server refuses. */
  get ready(): Promise<void> {
    return this.#ready.promise
  }

  get ended(): Promise<Outcome> {
    return this.#ended.promise
  }

  /** The public view of the battle, once `ready`. */
  get state(): View {
    return this.#state as View
  }

  /** Battle time now, run on from the server's last word by the local clock. It stands still while `waiting`. */
  get clock(): Clock {
    const { timeMs, deadlineMs, paused } = this.#clock
    const passedMs =
      paused || this.outcome || this.#standsStill ? 0 : Math.floor(performance.now() - this.#clockAt)
    return { ...this.#clock, timeMs: Math.min(deadlineMs, timeMs + passedMs) }
  }

  close(): void {
    this.socket.close()
    this.onClosed(new LasthitError('closed', 'The client was closed.'))
  }

  get #standsStill(): boolean {
    return this.#overdue ? this.status !== 'live' : this.status === 'waiting'
  }

  protected get connected(): boolean {
    return this.status === 'live' || this.status === 'waiting'
  }

  protected joinMessage(token: string | undefined): ClientMessage {
    return { type: 'join', token }
  }

  protected onMessage(message: ServerMessage): void {
    if (message.type === 'joined') {
      this.rules = message.rules
      this.setback = null
      this.#clock = message.clock
      this.#show(message.position, message.clock.timeMs, message.state)
      this.#setStatus(this.#waiting ? 'waiting' : 'live')
      this.#ready.resolve()
    } else if (message.type === 'tick') {
      this.#show(message.position, message.timeMs, applyChanges(this.#state, message.changes))
    } else if (message.type === 'clock') {
      this.#clock = message.clock
      this.#clockAt = performance.now()
      this.emit('clock', message.clock)
    } else if (message.type === 'waiting') {
      this.#waiting = message.waiting
      if (this.connected) this.#setStatus(message.waiting ? 'waiting' : 'live')
    } else if (message.type === 'ended' && !this.outcome) {
      this.outcome = message.outcome
      this.#ended.resolve(message.outcome)
      this.emit('ended', message.outcome)
    }
  }

  protected onClosed(why: LasthitError): void {
    this.#overdue?.stop()
    this.#ready.reject(why)
    this.#ended.reject(why)
    this.#setStatus('closed')
  }

  #receive(message: Incoming): void {
    if (message.type === 'ticked') this.#show(message.position, message.timeMs, message.state)
    else if (message.type === 'watching') {
      this.delayMs = message.delayMs
      this.event = message.event
    } else if (message.type === 'roster') this.#setRoster(message.players)
    else if (message.type === 'rosterPatch')
      this.#setRoster(applyPatch(this.roster, message.patch) as RosterEntry[])
    else if (message.type === 'acted') this.emit('acted', message.actions)
    else if (message.type === 'rewards') this.#setRewards(message.rewards)
    else if (message.type === 'paid') {
      const paid = new Set(message.players)
      this.#setRewards(
        (this.rewards ?? []).map((one) => (paid.has(one.player) ? { ...one, paid: true } : one)),
      )
    } else if (message.type !== 'lobby' && message.type !== 'leagues') this.onMessage(message)
    if (!this.#overdue || !this.connected) return
    // The server sends the clock every second until the ending.
    if (this.outcome) this.#overdue.stop()
    else this.#overdue.restart()
    this.#setStatus(this.#waiting ? 'waiting' : 'live')
  }

  #setRoster(roster: readonly RosterEntry[]): void {
    this.roster = roster
    this.emit('roster', roster)
  }

  #setRewards(rewards: readonly ShownReward[]): void {
    this.rewards = rewards
    this.emit('rewards', rewards)
  }

  #show(position: number, timeMs: number, state: Json): void {
    this.position = position
    this.#clock = { ...this.#clock, timeMs }
    this.#clockAt = performance.now()
    this.#state = state
    this.emit('state', this.state)
  }

  #setStatus(status: Status): void {
    if (status === this.status || this.status === 'closed') return
    this.#clock = this.clock
    this.#clockAt = performance.now()
    this.status = status
    this.emit('status', status)
  }
}
