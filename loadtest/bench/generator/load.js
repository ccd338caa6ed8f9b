import { createHistogram } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { Client } from './client.js'

const JOINS_AT_ONCE = 200
const PATIENCE_MS = 120_000

/** The clients of one run, and the pace at which they attack. */
export class Load {
  clients = []
  /** Those of them who were last set to attack. */
  players = []
  /** In microseconds, from when an action was due. */
  latencies = createHistogram()
  #wire
  #fault = null
  #timer
  #again = () => {}

  constructor(wire) {
    this.#wire = wire
  }

  /** Deals the tickets among the servers. Resolves with the clients, once every one has joined. */
  async admit(servers, tickets) {
    const clients = tickets.map((ticket) => new Client(this.#wire, ticket, this))
    const limit = pLimit(JOINS_AT_ONCE)
    this.clients.push(...clients)
    const join = (client, seat) => limit(() => client.join(servers[seat % servers.length]))
    await Promise.all(clients.map(join)).finally(limit.clearQueue)
    return clients
  }

  /** Joins and leaves. Resolves with the milliseconds that the join took. */
  async visit(server, ticket) {
    const client = new Client(this.#wire, ticket, this)
    return client.join(server).finally(() => client.socket?.close())
  }

  /** Each player attacks again on each ack, until `stop` or until they have made `actionsEach`. */
  flatOut(players, inFlight, actionsEach = Number.POSITIVE_INFINITY) {
    this.players = players
    this.#again = (player) => {
      if (player.acks + player.dueTimes.length < actionsEach) player.attack(performance.now())
    }
    for (const player of players) for (let count = 0; count < inFlight; count++) this.#again(player)
  }

  /** Each player attacks on a schedule of their own, whether or not acks come, so that a stall shows. */
  paced(players, perSecond) {
    this.players = players
    const periodMs = 1000 / perSecond
    const startedAt = performance.now()
    const turns = players.map((player) => ({ player, dueAt: startedAt + Math.random() * periodMs }))
    turns.sort((a, b) => a.dueAt - b.dueAt)
    let next = 0
    this.#timer = setInterval(() => {
      for (const now = performance.now(); turns[next].dueAt <= now; next = (next + 1) % turns.length) {
        turns[next].player.attack(turns[next].dueAt)
        turns[next].dueAt += periodMs
      }
    }, 1)
  }

  /** Sends no more, and waits for the last ack. */
  async stop() {
    this.#halt()
    await this.untilAnswered()
  }

  untilAnswered() {
    return this.until('every action was answered', () => this.clients.every((c) => c.dueTimes.length === 0))
  }

  async until(what, isSo) {
    for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(20)) {
      if (this.#fault) throw new Error(this.#fault)
      if (isSo()) return
      if (performance.now() > deadline) throw new Error(`${PATIENCE_MS} ms passed before ${what}`)
    }
  }

  total(read) {
    return this.clients.reduce((sum, client) => sum + read(client), 0)
  }

  close() {
    this.#halt()
    for (const client of this.clients) client.socket?.close()
  }

  onAck(client, latencyMs) {
    this.latencies.record(Math.max(1, Math.round(latencyMs * 1000)))
    this.#again(client)
  }

  onFault(why) {
    this.#fault ??= why
  }

  #halt() {
    clearInterval(this.#timer)
    this.#again = () => {}
  }
}
