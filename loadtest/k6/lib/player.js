import { acks, actionToAck, reportFault, resends, timeToJoin, timeToRejoin } from './metrics.js'
import { openSocket } from './socket.js'
import { signTicket } from './tickets.js'
import { sleepUntil } from './time.js'

const MAX_IN_FLIGHT = 32
const RECONNECT_WITHIN_MS = 1000

export class Player {
  damage = 0
  hits = 0
  /** When the last attack that landed was due. The winner's is the kill. */
  lastHitAt = null
  /** One entry for each `ended` and `granted` heard, with when it came. */
  endings = []
  grants = []
  /** Actions with no ack yet, oldest first. */
  #pending = []
  #seq = 0
  #sentSeq = 0
  #attempt = 0
  #socket = null
  #joined = false
  #left = false

  /** An `idle` player joins, and never attacks. */
  constructor({ idle = false, ...ticket }) {
    this.idle = idle
    this.id = ticket.sub
    this.ticket = ticket
    this.token = signTicket(ticket)
  }

  get over() {
    return this.#left || this.endings.length > 0
  }

  get settled() {
    return (
      this.endings.length > 0 && this.#pending.length === 0 && (this.damage === 0 || this.grants.length > 0)
    )
  }

  /** Resolves once the player has joined. */
  connect() {
    const startedAt = Date.now()
    const attempt = ++this.#attempt
    const join = { token: this.token, session: this.id, attempt }
    return new Promise((resolve) => {
      const onMessage = (message) => {
        if (message.type !== 'joined') return this.#hear(message)
        const trend = attempt === 1 ? timeToJoin : timeToRejoin
        trend.add(Date.now() - startedAt)
        this.#resume()
        resolve()
      }
      const onClose = (why) => {
        this.#joined = false
        reportFault(this.id, why)
      }
      this.#socket = openSocket('play', this.ticket.battle, join, { onMessage, onClose })
    })
  }

  /** Latency counts from `dueAt`, so time spent waiting for the window or for a connection shows. */
  attack(dueAt) {
    this.#pending.push({ seq: ++this.#seq, dueAt })
    this.#send()
  }

  /** Hangs up with an attack unanswered, which must then count once whether or not it arrived. */
  async dropAndReturn() {
    if (!this.#joined || this.over) return
    if (!this.ticket.stats && !this.idle) this.attack(Date.now())
    this.#joined = false
    this.#socket.close()
    await sleepUntil(Date.now() + Math.random() * RECONNECT_WITHIN_MS)
    if (!this.#left) this.connect()
  }

  leave() {
    this.#left = true
    this.#joined = false
    this.#socket?.close()
  }

  #resume() {
    const answeredSeq = this.#seq - this.#pending.length
    resends.add(this.#sentSeq - answeredSeq)
    this.#sentSeq = answeredSeq
    this.#joined = true
    this.#send()
  }

  #send() {
    if (!this.#joined) return
    for (const { seq } of this.#pending.slice(0, MAX_IN_FLIGHT)) {
      if (seq <= this.#sentSeq) continue
      this.#socket.send({ type: 'act', seq, action: { type: 'attack' } })
      this.#sentSeq = seq
    }
  }

  #hear(message) {
    const { type } = message
    if (type === 'ack') this.#hearAck(message)
    else if (type === 'ended') this.endings.push({ at: Date.now(), winner: message.outcome.winner })
    else if (type === 'granted') this.grants.push({ at: Date.now() })
    else if (type === 'error') reportFault(this.id, `${message.code}: ${message.message}`)
  }

  #hearAck({ seq, result, error }) {
    if (seq !== this.#pending[0]?.seq) return reportFault(this.id, `an ack for ${seq} came out of turn`)
    const { dueAt } = this.#pending.shift()
    acks.add(1)
    actionToAck.add(Date.now() - dueAt)
    if (result) {
      this.hits++
      this.damage += result.damage
      this.lastHitAt = dueAt
    } else if (error.code !== 'battle_over') reportFault(this.id, `an attack was refused: ${error.code}`)
    this.#send()
  }
}
