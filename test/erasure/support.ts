import { randomInt } from 'node:crypto'
import { gunzipSync } from 'node:zlib'
import { createConnection } from 'mysql2/promise'
import { vi } from 'vitest'
import { defineRules, refuse, z } from '../../src/rules/index.js'
import { withRedis } from '../ledger/calls.js'
import { API_KEY, type Fleet, GEM, uniqueId } from '../support/fleet.js'

export const until = (condition) => vi.waitUntil(condition, { timeout: 90_000, interval: 300 })

/** A studio's mode that writes names and stats wherever it can, and has no `anonymize` hook. */
export const diary = defineRules({
  name: 'diary',
  version: 1,
  config: z.object({
    durationMs: z.int().default(600_000),
    padding: z.int().default(0),
    shut: z.string().default(''),
  }),
  action: z.enum(['read', 'end', 'jam']),
  setup: () => ({ title: 'Empty', pages: {}, ender: null }),
  join(state, player, stats, { config }) {
    if (player.id === config.shut) return refuse('shut_out')
    if (state.title === 'Empty') state.title = `The tale of ${player.name}`
    state.pages[`by ${player.name}`] = JSON.stringify(stats)
  },
  act(state, player, action, battle) {
    if (action === 'jam') battle.schedule(battle.nowMs + 1, 'jam')
    if (action !== 'end') return state.title
    state.ender = player.id
    battle.end('written')
    return null
  },
  timer() {
    throw new Error('the pen is jammed')
  },
  view: ({ title, pages }, { config, players }) => ({
    name: title,
    hp: 7,
    pages,
    cast: players.map(({ name }) => name),
    padding: 'x'.repeat(config.padding),
  }),
  outcome: ({ ender }) => ({ winner: ender, winningTeam: null, ranking: [] }),
  rewards: ({ ender }) => (ender === null ? [] : [{ player: ender, tier: 'ender', items: [GEM] }]),
})

/** A player whose name and stats occur nowhere else. `traces` finds them in a text. */
export function somebody(id = uniqueId('p')) {
  const claims = {
    name: uniqueId('Zoë'),
    stats: { attack: 100, hp: randomInt(100_000_000, 999_999_999), motto: uniqueId('motto') },
  }
  const { name, stats } = claims
  return { id, claims, traces: new RegExp(`${name}|${stats.motto}|\\b${stats.hp}\\b`) }
}

export const erase = (fleet: Fleet, player, node = 0) =>
  fleet.api('POST', `/v1/players/${player}/erasure`, { reason: 'they asked' }, { node })

export const erasureOf = async (fleet: Fleet, player) =>
  (await fleet.api('GET', `/v1/players/${player}/erasure`)).body

/** Waits until a condition holds, with the waits of the erasure's jobs skipped. */
export function hurry(fleet: Fleet, done: () => unknown) {
  return until(async () => {
    await fleet.tables.skipErasureWaits()
    return done()
  })
}

export const untilErased = (fleet: Fleet, player) =>
  hurry(fleet, async () => (await erasureOf(fleet, player)).status === 'erased')

/** Each `table.column` that has a match. Tables are listed by the database, and packed logs and parts are put together. */
export async function columnsWith(mysqlUrls: readonly string[], traces: RegExp) {
  const found = new Set<string>()
  for (const url of mysqlUrls) {
    const connection = await createConnection(url)
    for (const table of (await connection.query('SHOW TABLES'))[0].flatMap(Object.values)) {
      const [rows, columns] = await connection.query('SELECT * FROM ??', [table])
      for (const { name } of columns) {
        const cells = rows.map((row) => unpacked(`${row[name]}`))
        if (traces.test(cells.join('\n')) || traces.test(cells.join(''))) found.add(`${table}.${name}`)
      }
    }
    await connection.end()
  }
  return [...found].sort()
}

const unpacked = (cell: string) =>
  cell.startsWith('H4sI') ? gunzipSync(Buffer.from(cell, 'base64')).toString() : cell

export function redisKeysWith(fleet: Fleet, traces: RegExp) {
  const reads = {
    string: ['GET'],
    hash: ['HGETALL'],
    set: ['SMEMBERS'],
    zset: ['ZRANGE', 0, -1],
    none: ['GET'],
  }
  return withRedis(fleet.settings.redisUrl, async (redis) => {
    const found = []
    for (const key of await redis.keys('*')) {
      const [command, ...rest] = reads[await redis.type(key)]
      if (traces.test(`${key} ${JSON.stringify(await redis.call(command, key, ...rest))}`)) found.push(key)
    }
    return found
  })
}

/** Calls every GET route of the OpenAPI document with each of `ids` as its parameters, and lists those with a match. */
export async function routesWith(fleet: Fleet, traces: RegExp, ids: Record<string, string[]>, node = 0) {
  const { paths } = (await fleet.api('GET', '/v1/schemas/openapi')).body
  const found = []
  for (const template of Object.keys(paths).filter((path) => paths[path].get)) {
    const values = template.includes('{') ? (ids[template.split('/')[2]] ?? ['1']) : ['']
    for (const value of values) {
      const path = template.replace(/\{\w+\}/, value).replace(/\{\w+\}/g, ids.players[0])
      const response = await fetch(`${fleet.urlOf(node)}${path}`, {
        headers: { authorization: `Bearer ${API_KEY}` },
      })
      if (traces.test(await response.text())) found.push(template)
    }
  }
  return [...new Set(found)].sort()
}
