import { LasthitError } from '../protocol/errors.js'
import type { Json } from '../protocol/json.js'
import { MAX_ACT_BYTES, MAX_IN_FLIGHT } from '../protocol/limits.js'
import type { ClientMessage, ServerMessage } from '../protocol/messages.js'
import { type BattleOptions, BattleWatcher } from './battle-watcher.js'

/** Actions that may wait for their turn to be sent. More than this means that the caller is in a loop. */
const MAX_QUEUED = 1024
/** What an act has around its action. */
const ENVELOPE_BYTES = 64

/** The server's answer. A refusal, such as `cooldown`, is an answer like any other, and does not reject. */
export type Ack<Result> =
  | { readonly seq: number; readonly result: Result; readonly error?: undefined }
  | { readonly seq: number; readonly result?: undefined; readonly error: { code: string; message?: string } }

interface Pending<Result> {
  readonly action: string
  resolve(ack: Ack<Result>): void
  reject(error: Error): void
}

function utf8Length(text: string): number {
  return encodeURIComponent(text).replace(/%../g, '.').length
}

/** Plays in a battle. Each action counts once and gets one answer, however often the connection is lost. */
export class BattlePlayer<
  View = Json,
  Action = Json,
  Result = Json,
  PrivateView = Json,
> extends BattleWatcher<View, PrivateView> {
  /** The ID that the ticket names, once `ready`. */
  player = ''
  /** What this player alone sees, once `ready`. Null if the rules have no such view. */
  privateView: PrivateView | null = null
  /** It only has to differ from the player's other sessions, and React Native has no `crypto`. */
  readonly #session = [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join('-')
  readonly #queued: Pending<Result>[] = []
  readonly #sent = new Map<number, Pending<Result>>()
  #attempt = 0
  #nextSeq = 0
  /** The last that the log is known to have. Those answered after the end never reach it. */
  #loggedSeq = 0
  #granted = false
  #closedBy: LasthitError | null = null

  constructor(options: BattleOptions) {
    super(options, '/v1/play')
  }

  /** It may be called before `ready`, and while reconnecting. It rejects only if no answer can be had any more. */
  act(action: Action): Promise<Ack<Result>> {
    return new Promise((resolve, reject) => {
      const text = JSON.stringify(action ?? null)
      if (this.#closedBy) throw this.#closedBy
      if (this.#queued.length >= MAX_QUEUED)
        throw new LasthitError('too_many_in_flight', `${MAX_QUEUED} actions wait.`)
      if (utf8Length(text) > MAX_ACT_BYTES - ENVELOPE_BYTES) {
        throw new LasthitError(
          'too_large',
          `An action may have ${MAX_ACT_BYTES - ENVELOPE_BYTES} bytes of JSON.`,
        )
      }
      this.#queued.push({ action: text, resolve, reject })
      if (this.connected) this.#sendQueued()
    })
  }

  protected override joinMessage(token: string | undefined): ClientMessage {
    return { type: 'join', token, session: this.#session, attempt: ++this.#attempt }
  }

  protected override onMessage(message: ServerMessage): void {
    if (message.type === 'joined') {
      this.player = message.player ?? ''
      this.privateView = (message.privateView ?? null) as PrivateView | null
      if (!message.resumed || this.#nextSeq === 0) {
        this.#rejectSent(
          new LasthitError('session_lost', 'The player joined elsewhere; this action may have counted.'),
        )
        this.#nextSeq = message.lastSeq + 1
      } else if (message.lastSeq < this.#loggedSeq) {
        // A restore has taken back actions that were answered. Those still waiting follow on from what is left.
        this.#queued.unshift(...this.#sent.values())
        this.#sent.clear()
        this.#nextSeq = message.lastSeq + 1
      }
      this.#loggedSeq = message.lastSeq
      for (const [seq, { action }] of this.#sent) this.socket.sendAct(seq, action)
    } else if (message.type === 'ack') {
      const { type: _, ...ack } = message
      if (ack.error?.code !== 'battle_over') this.#loggedSeq = Math.max(this.#loggedSeq, ack.seq)
      this.#sent.get(ack.seq)?.resolve(ack as Ack<Result>)
      this.#sent.delete(ack.seq)
    } else if (message.type === 'private') {
      this.privateView = message.view as PrivateView
    } else if (message.type === 'granted' && !this.#granted) {
      this.#granted = true
      this.emit('granted', { id: message.id, items: message.items })
    }
    super.onMessage(message)
    if (message.type === 'private' || 'privateView' in message)
      this.emit('privateView', this.privateView as PrivateView)
    if (this.connected) this.#sendQueued()
  }

  protected override onClosed(why: LasthitError): void {
    this.#closedBy ??= why
    this.#rejectSent(why)
    for (const { reject } of this.#queued.splice(0)) reject(why)
    super.onClosed(why)
  }

  #sendQueued(): void {
    while (this.#sent.size < MAX_IN_FLIGHT) {
      const pending = this.#queued.shift()
      if (!pending) return
      this.#sent.set(this.#nextSeq, pending)
      this.socket.sendAct(this.#nextSeq++, pending.action)
    }
  }

  #rejectSent(why: LasthitError): void {
    for (const { reject } of this.#sent.values()) reject(why)
    this.#sent.clear()
  }
}
