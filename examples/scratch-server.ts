import { randomUUID } from 'node:crypto'
import { audit, createServer, migrate, type ServerOptions, signTicket, type Ticket } from 'lasthit'
import { BattlePlayer } from 'lasthit/client'
import { type Connection, createConnection } from 'mysql2/promise'
import { expect, onTestFinished } from 'vitest'

export interface ScratchServer {
  /** A connection to each shard. */
  readonly shards: readonly Connection[]
  /** `key` is an Idempotency-Key. */
  api(method: string, path: string, body?: object, key?: string): Promise<Response>
  /** Returns the battle's ID. */
  create(request: object): Promise<string>
  join<View>(ticket: Ticket & { battle: string }): Promise<BattlePlayer<View>>
  inventory(player: string): Promise<unknown>
  breaches(): Promise<readonly string[]>
}

/** A real node for one test, on two new databases of the Redis and MariaDB that `npm test` starts. */
export async function scratchServer(own: ServerOptions): Promise<ScratchServer> {
  const shards: Connection[] = []
  const mysqlUrls: string[] = []
  for (const name of [0, 1].map(() => `example_${randomUUID().slice(0, 8)}`)) {
    const url = new URL(`/${name}`, process.env.TEST_MYSQL_URL)
    const shard = await createConnection(new URL('/', url).href)
    onTestFinished(() => shard.end())
    await shard.query('CREATE DATABASE ??', [name])
    await shard.query('USE ??', [name])
    shards.push(shard)
    mysqlUrls.push(url.href)
  }
  const keys = { tokenSecret: randomUUID(), apiKey: randomUUID() }
  const options = { ...own, ...keys, mysqlUrls, redisUrl: process.env.TEST_REDIS_URL }
  await migrate(options)
  const server = await createServer({ ...options, port: 0, drainMs: 0, logLevel: 'error' })
  onTestFinished(() => server.close())
  const api: ScratchServer['api'] = (method, path, body, key) =>
    fetch(`${server.url}${path}`, {
      method,
      headers: { authorization: `Bearer ${keys.apiKey}`, ...(key && { 'idempotency-key': key }) },
      body: JSON.stringify(body),
    })

  return {
    shards,
    api,
    async create(request) {
      const id = randomUUID()
      const response = await api('PUT', `/v1/battles/${id}`, request)
      expect(response.status, await response.text()).toBe(201)
      return id
    },
    async join<View>(claims: Ticket & { battle: string }) {
      const ticket = await signTicket(keys.tokenSecret, claims)
      const player = new BattlePlayer<View>({ url: server.url, battle: claims.battle, ticket })
      onTestFinished(() => player.close())
      await player.ready
      return player
    },
    async inventory(player) {
      const response = await api('GET', `/v1/players/${player}/inventory`)
      return (await response.json()).items
    },
    breaches: async () => (await audit(options)).breaches,
  }
}
