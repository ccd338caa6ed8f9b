import { signTicket } from '../../../dist/gateway/tickets.js'
import { MAX_IN_FLIGHT } from '../../../dist/protocol/limits.js'
import { LightSocket } from './socket.js'

const JOIN_MS = 60_000

/** A player or a spectator. Its wire reads the frames, and calls the methods that begin with `hear`. */
export class Client {
  socket = null
  acks = 0
  damage = 0
  ticks = 0
  grants = 0
  endedAt = 0
  grantedAt = 0
  /** When each action that has no ack yet was due, oldest first. */
  dueTimes = []
  #sent = 0
  #wire
  #load
  #hello
  #settleJoin

  /** `load` has `onAck(client, latencyMs)` and `onFault(why)`. */
  constructor(wire, ticket, load) {
    this.#wire = wire
    this.ticket = ticket
    this.#load = load
  }

  /** Resolves with the milliseconds until it had the battle's state. */
  async join({ port, url, tokenSecret }) {
    const token = await signTicket(tokenSecret, this.ticket)
    const startedAt = performance.now()
    const { path, protocol, hello } = await this.#wire.entrance(url, this.ticket, token)
    const timer = setTimeout(() => this.hearFault(`not admitted in ${JOIN_MS} ms`), JOIN_MS).unref()
    this.#hello = hello
    this.socket = new LightSocket({ port, path, protocol }, this)
    const fault = await new Promise((resolve) => {
      this.#settleJoin = resolve
    })
    clearTimeout(timer)
    if (fault) throw new Error(fault)
    return performance.now() - startedAt
  }

  attack(dueAt) {
    this.dueTimes.push(dueAt)
    this.#send()
  }

  onOpen() {
    if (this.#hello) this.socket.send(this.#hello)
  }

  onFrame(bytes, start, end, binary) {
    this.#wire.read(this, bytes, start, end, binary)
  }

  onClose(why) {
    this.hearFault(why)
  }

  hearJoined() {
    this.#settleJoin()
  }

  hearAck(damage) {
    this.acks++
    this.damage += damage
    this.#load.onAck(this, performance.now() - this.dueTimes.shift())
    this.#send()
  }

  hearTick() {
    this.ticks++
  }

  hearEnded() {
    this.endedAt = performance.now()
  }

  hearGranted() {
    this.grants++
    this.grantedAt = performance.now()
  }

  hearFault(why) {
    const fault = `${this.ticket.sub}: ${why}`
    this.#settleJoin(fault)
    this.#load.onFault(fault)
  }

  /** What does not fit in the protocol's window waits here, and its wait counts as latency. */
  #send() {
    while (this.#sent - this.acks < Math.min(this.dueTimes.length, MAX_IN_FLIGHT)) {
      this.socket.send(this.#wire.attack(++this.#sent, this.socket.protocol))
    }
  }
}
