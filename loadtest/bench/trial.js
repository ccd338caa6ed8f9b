import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { startServer } from '../local/server.js'
import { hpLost } from './battles.js'
import { Load } from './generator/load.js'
import { cpuMsOf } from './machine.js'

const LIFTED_LIMITS = {
  actionsPerSecond: 1_000_000_000,
  commandsPerPlayer: 1_000_000_000,
  connectionsPerNode: 1_000_000,
  joinTimeoutMs: 60_000,
}
const REQUESTS_AT_ONCE = 8

/** One run of one workload on one side, with a new server and empty stores. */
export class Trial {
  #battles = []
  #servers = []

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

  /** The first server that is started is the one measured. */
  async serve() {
    const { side, stores, options } = this
    const settings = { ...stores.settings, ...LIFTED_LIMITS, transport: side.transport }
    const places = { cwd: options.dir, logDir: stores.dir }
    const server = await startServer([...options.nodeFlag, ...side.args], settings, places)
    this.#servers.push(server)
    return { url: server.url, port: server.port, pid: server.pid, tokenSecret: settings.tokenSecret }
  }

  /** Creates the battles, and resolves with their players once all have joined. */
  async open(server, battles) {
    const limit = pLimit(REQUESTS_AT_ONCE)
    await Promise.all(battles.map(({ id, request }) => limit(() => this.#call(server, 'PUT', id, request))))
    this.#battles.push(...battles)
    return this.load.admit(
      server,
      battles.flatMap(({ tickets }) => tickets),
    )
  }

  /** Lets the load that is running warm the server up, and then measures it. */
  async measure() {
    const { load, options } = this
    await sleep(options.warmUp * 1000)
    load.latencies.reset()
    const before = this.#readMeters()
    await sleep(options.seconds * 1000)
    await load.until('an action was acknowledged', () => load.latencies.count > 0)
    const after = this.#readMeters()
    const spent = (meter) => after[meter] - before[meter]
    const [acks, ms] = [load.latencies.count, spent('ms')]
    const perPlayerSecond = (meter) => (spent(meter) * 1000) / ms / load.clients.length
    return {
      actionsPerSecond: (acks * 1000) / ms,
      ackP50Ms: load.latencies.percentile(50) / 1000,
      ackP99Ms: load.latencies.percentile(99) / 1000,
      cpuPerActionUs: ((spent('serverMs') + spent('storesMs')) * 1000) / acks,
      storesPerActionUs: (spent('storesMs') * 1000) / acks,
      serverCpuPercent: (spent('serverMs') * 100) / ms,
      generatorCpuPercent: (spent('generatorMs') * 100) / ms,
      bytesDown: perPlayerSecond('bytesDown'),
      bytesUp: perPlayerSecond('bytesUp'),
      ticksPerSecond: perPlayerSecond('ticks'),
    }
  }

  /** Throws unless the work was really done, so that a broken side can't look fast. */
  async verify() {
    const { load, stores } = this
    await load.stop()
    await load.until('every player had a tick', () => load.clients.every(({ ticks }) => ticks > 0))
    if (!this.side.stores.includes('mysql')) return this.#checkDamage(this.#servers[0])

    // What was acknowledged must outlive the node and Redis, so a new node reads it back from MySQL.
    await this.close()
    await stores.wipeRedis()
    const { audit, createServer } = await this.side.build.load()
    const reader = await createServer({ ...stores.settings, port: 0, drainMs: 0, logLevel: 'silent' })
    await this.#checkDamage(reader).finally(() => reader.close())
    const { breaches } = await audit(stores.settings)
    if (breaches.length > 0) throw new Error(`the audit failed: ${breaches.join('; ')}`)
  }

  async close() {
    this.load.close()
    await Promise.all(this.#servers.map((server) => server.stop()))
  }

  get serverOutput() {
    return this.#servers.map((server) => server.output()).join('')
  }

  async #checkDamage(server) {
    for (const { id } of this.#battles) {
      const lost = hpLost((await this.#call(server, 'GET', id)).state)
      const acked = this.load.total(({ ticket, damage }) => (ticket.battle === id ? damage : 0))
      if (lost !== acked) throw new Error(`${id} lost ${lost} HP, but its acks add up to ${acked}`)
    }
  }

  #readMeters() {
    const { load, side, stores } = this
    return {
      ms: performance.now(),
      serverMs: cpuMsOf(this.#servers[0].pid),
      storesMs: side.stores.reduce((sum, name) => sum + cpuMsOf(stores[name].pid), 0),
      generatorMs: cpuMsOf(process.pid),
      bytesDown: load.total(({ socket }) => socket.bytesDown),
      bytesUp: load.total(({ socket }) => socket.bytesUp),
      ticks: load.total(({ ticks }) => ticks),
    }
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
