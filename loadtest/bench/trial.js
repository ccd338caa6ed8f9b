import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { startServer } from '../local/server.js'
import { hpLost } from './battles.js'
import { Load } from './generator/load.js'
import { figuresBetween, readMeters } from './meters.js'
import { startRelay } from './relay/start.js'

const LIFTED_LIMITS = {
  actionsPerSecond: 1_000_000_000,
  commandsPerPlayer: 1_000_000_000,
  connectionsPerNode: 1_000_000,
  joinTimeoutMs: 60_000,
}
const REQUESTS_AT_ONCE = 8
const RECOVERY_MS = 30_000

/** A node that was overloaded turns new battles away for some seconds more. */
async function untilNotFull({ url }) {
  const deadline = performance.now() + RECOVERY_MS
  while ((await (await fetch(`${url}/readyz`)).json()).full && performance.now() < deadline) await sleep(100)
}

/** One run on one side, with new servers and empty stores. */
export class Trial {
  battles = []
  servers = []
  /** The path of a config file for Lasthit's servers, if they need one. */
  config = null
  #relay = null
  #isWarm = false

  constructor(side, stores, options) {
    this.side = side
    this.stores = stores
    this.options = options
    this.load = new Load(side.wire)
  }

  /** A count from a workload's description, shrunk by `--scale`. */
  scaled(count) {
    return Math.max(1, Math.round(count * this.options.scale))
  }

  async emptyStores() {
    if (this.side.stores.includes('redis')) await this.stores.wipeRedis()
    if (this.side.stores.includes('mysql')) await this.stores.emptyShards(this.side.build)
  }

  /** For the servers that are started after this. */
  async delayStores(roundTripMs) {
    this.#relay = await startRelay(this.stores.settings, roundTripMs)
  }

  /** Starts one more server. */
  async serve() {
    const { side, stores, options } = this
    const settings = { ...stores.settings, ...this.#relay?.urls, ...LIFTED_LIMITS, transport: side.transport }
    const places = { cwd: options.dir, logDir: stores.dir }
    const args = [...options.nodeFlag, ...side.args, ...(this.config ? ['--config', this.config] : [])]
    const server = await startServer(args, settings, places)
    this.servers.push(server)
    return { url: server.url, port: server.port, pid: server.pid, tokenSecret: settings.tokenSecret }
  }

  async create(battles) {
    const limit = pLimit(REQUESTS_AT_ONCE)
    const [server] = this.servers
    if (battles.length > 0) await untilNotFull(server)
    await Promise.all(battles.map(({ id, request }) => limit(() => this.#call(server, 'PUT', id, request))))
    this.battles.push(...battles)
  }

  /** Creates the battles, and resolves with their players once all have joined, spread over the servers. */
  async open(battles) {
    await this.create(battles)
    const { tokenSecret } = this.stores.settings
    return this.load.admit(
      this.servers.map((server) => ({ ...server, tokenSecret })),
      battles.flatMap(({ tickets }) => tickets),
    )
  }

  /** Lets the load that is running warm the servers up, and then measures it. Warm ones get half as long. */
  async measure() {
    const { load, options } = this
    await sleep(options.warmUp * (this.#isWarm ? 500 : 1000))
    this.#isWarm = true
    await this.#relay?.takeRoundTripMs()
    load.latencies.reset()
    const before = readMeters(this)
    await sleep(options.seconds * 1000)
    await load.until('an action was acknowledged', () => load.latencies.count > 0)
    const figures = figuresBetween(before, readMeters(this), this)
    return { ...figures, roundTripMs: await this.#relay?.takeRoundTripMs() }
  }

  /** Throws unless the work was really done, so that a broken side can't look fast. */
  async verify() {
    const { load, stores } = this
    if (this.battles.length === 0) return
    await load.stop()
    await load.until('every player had a tick', () => load.clients.every(({ ticks }) => ticks > 0))
    if (!this.side.stores.includes('mysql')) return this.#checkDamage(this.servers[0])

    // What was acknowledged must outlive the node and Redis, so a new node reads it back from MySQL.
    await this.close()
    await stores.wipeRedis()
    const { audit, createServer } = await this.side.build.load()
    const settings = { ...stores.settings, ...(this.config && (await import(this.config)).default) }
    const reader = await createServer({ ...settings, port: 0, drainMs: 0, logLevel: 'silent' })
    await this.#checkDamage(reader).finally(() => reader.close())
    const { breaches } = await audit(settings)
    if (breaches.length > 0) throw new Error(`the audit failed: ${breaches.join('; ')}`)
  }

  async close() {
    this.load.close()
    await Promise.all(this.servers.map((server) => server.stop()))
    this.#relay?.stop()
  }

  get serverOutput() {
    return this.servers.map((server) => server.output()).join('')
  }

  async #checkDamage(server) {
    const limit = pLimit(REQUESTS_AT_ONCE)
    const check = async ({ id }) => {
      const lost = hpLost((await this.#call(server, 'GET', id)).state)
      const acked = this.load.total(({ ticket, damage }) => (ticket.battle === id ? damage : 0))
      if (lost !== acked) throw new Error(`${id} lost ${lost} HP, but its acks add up to ${acked}`)
    }
    await Promise.all(this.battles.map((battle) => limit(check, battle)))
  }

  async #call({ url }, method, id, body) {
    const response = await fetch(`${url}/v1/battles/${id}`, {
      method,
      headers: { authorization: `Bearer ${this.stores.settings.apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    })
    if (!response.ok) throw new Error(`${method} ${id} gave ${response.status}: ${await response.text()}`)
    return response.json()
  }
}
