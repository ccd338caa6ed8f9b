import { randomBytes } from 'node:crypto'
import { createConnection } from 'mysql2/promise'
import { BattlePlayer } from '../../src/client/index.js'
import { audit, createServer, migrate, type ServerOptions, signTicket } from '../../src/index.js'
import { ShardMap } from '../../src/store/mysql/shard-map.js'
import { RawSocket } from './raw-socket.js'
import { freshStores, type Stores } from './stores.js'
import { tablesOf } from './tables.js'

export const TOKEN_SECRET = 'a secret for tests, of at least 32 bytes'
export const API_KEY = 'an-api-key-for-tests'
export const ATTACK = { type: 'attack' }
export const GEM = { item: 'gem', amount: 100 }

export type Fleet = Awaited<ReturnType<typeof startFleet>>

/** A raid in which each hit does exactly the ticket's attack, with no cooldown. */
export function flatRaid(config = {}) {
  const flat = { variance: 0, critChance: 0, cooldownMs: 0 }
  return {
    rules: 'raid',
    config: { hp: 1000, durationMs: 600_000, ...flat, rewards: { winner: [GEM] }, ...config },
  }
}

export function uniqueId(prefix = 'b') {
  return `${prefix}-${randomBytes(5).toString('hex')}`
}

/** Migrated stores and `nodes` servers in this process, on real sockets. Call `stop()` when done. */
export async function startFleet({
  nodes: count = 1,
  stores = undefined as Stores | undefined,
  options = {} as ServerOptions,
} = {}) {
  const { redisUrl, mysqlUrls } = stores ?? (await freshStores())
  /** Every line that any node logged, parsed. */
  const logs = []
  const logTo = { write: (line) => logs.push(JSON.parse(line)) }
  const keys = { tokenSecret: TOKEN_SECRET, apiKey: API_KEY }
  const settings: ServerOptions = { redisUrl, mysqlUrls, ...keys, port: 0, drainMs: 0, logTo, ...options }
  const map = new ShardMap(mysqlUrls.length, settings.shardOf)
  const nodes = []
  const clients = []
  await migrate(settings)

  const fleet = {
    settings,
    nodes,
    logs,
    shardOf: (id) => map.indexOf(id),
    async addNode(more: ServerOptions = {}) {
      nodes.push(await createServer({ ...settings, ...more }))
      return nodes.at(-1)
    },
    /** `node` is an index into `nodes`, or anything with a `url`. */
    urlOf: (node) => (typeof node === 'number' ? nodes[node] : node).url,
    async api(method, path, body = undefined, { node = 0, headers = {} } = {}) {
      const response = await fetch(`${fleet.urlOf(node)}${path}`, {
        method,
        headers: { authorization: `Bearer ${API_KEY}`, ...headers },
        body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      })
      return { status: response.status, body: await response.json() }
    },
    /** Returns the new battle's ID. */
    async create(request: object = flatRaid(), { id = uniqueId(), node = 0 } = {}) {
      const { status, body } = await fleet.api('PUT', `/v1/battles/${encodeURIComponent(id)}`, request, {
        node,
      })
      if (status !== 201) throw new Error(`Creating a battle gave ${status}: ${JSON.stringify(body)}`)
      return id
    },
    battle: async (id, node = 0) =>
      (await fleet.api('GET', `/v1/battles/${encodeURIComponent(id)}`, undefined, { node })).body,
    inventory: async (player, node = 0) =>
      (await fleet.api('GET', `/v1/players/${encodeURIComponent(player)}/inventory`, undefined, { node }))
        .body.items,
    ticket: (sub, claims = {}) =>
      signTicket(TOKEN_SECRET, { sub, ...('battle' in claims ? {} : { anyBattle: true }), ...claims }),
    /** An open socket that has sent nothing. */
    async connect(path, node = 0) {
      const socket = await RawSocket.open(`${fleet.urlOf(node)}${path}`)
      clients.push(socket)
      return socket
    },
    /** A raw socket that has sent its join, and not waited for the answer. */
    async knock(battle, player, { node = 0, attack = 100, claims = {}, ...join } = {}) {
      const socket = await fleet.connect(`/v1/play?battle=${encodeURIComponent(battle)}`, node)
      socket.send({
        type: 'join',
        token: await fleet.ticket(player, { stats: { attack }, ...claims }),
        ...join,
      })
      return socket
    },
    /** A raw socket that has joined; the answer is its `joined`. */
    async join(battle, player, how = {}) {
      const socket = await fleet.knock(battle, player, how)
      return Object.assign(socket, { joined: await socket.next('joined') })
    },
    /** The client library, ready to act. `node` may be a list. */
    async player(battle, player, { node = 0 as unknown, attack = 100, claims = {}, ...more } = {}) {
      const ticket = await fleet.ticket(player, { stats: { attack }, ...claims })
      const client = new BattlePlayer({ url: [node].flat().map(fleet.urlOf), battle, ticket, ...more })
      clients.push(client)
      await client.ready
      return client
    },
    /** Runs SQL on one shard, behind the server's back. Bytes come back as text. */
    async sql(shard, text, values = []) {
      const connection = await createConnection(mysqlUrls[shard])
      try {
        const [rows] = await connection.query(text, values)
        const asText = (row) =>
          Object.entries(row).map(([key, value]) => [key, Buffer.isBuffer(value) ? `${value}` : value])
        return Array.isArray(rows) ? rows.map((row) => Object.fromEntries(asText(row))) : []
      } catch (error) {
        // It shares rows with the nodes, and may be the one that is rolled back.
        if (error.code === 'ER_LOCK_DEADLOCK') return fleet.sql(shard, text, values)
        throw error
      } finally {
        await connection.end()
      }
    },
    /** The rows of all shards, each with its `shard`. */
    async everywhere(text, values = []) {
      const results = await Promise.all(mysqlUrls.map((_, shard) => fleet.sql(shard, text, values)))
      return results.flatMap((rows, shard) => rows.map((row) => ({ shard, ...row })))
    },
    ledgerOf: (battle) =>
      fleet.everywhere('SELECT player_id AS player, item, amount FROM lasthit_ledger WHERE source_id = ?', [
        battle,
      ]),
    get tables() {
      return tablesOf(fleet)
    },
    breaches: async () => (await audit(settings)).breaches,
    async stop() {
      for (const client of clients) client.close()
      await Promise.all(nodes.map((node) => node.close()))
    },
  }
  for (let started = 0; started < count; started++) await fleet.addNode()
  return fleet
}
