import { expect } from 'vitest'
import { until } from '../support/desk.js'
import { API_KEY, type Fleet, uniqueId } from '../support/fleet.js'

export const iso = (time: number) => new Date(time).toISOString()
export const HOUR_MS = 3_600_000
export const FLAT_WAR = {
  rules: 'guild-war',
  config: { hp: 100, durationMs: 600_000, variance: 0, critChance: 0, shieldPercent: 0, combo: { max: 0 } },
}

/** The calls about one event. */
export function eventOn(fleet: Fleet, id = uniqueId('event')) {
  const path = `/v1/events/${id}`
  const get = async (more = '') => (await fleet.api('GET', `${path}${more}`)).body
  const event = {
    id,
    get,
    call: (method, more = '', body = undefined) => fleet.api(method, `${path}${more}`, body),
    async define(definition = {}) {
      const reply = await event.call('PUT', '', { closesAt: iso(Date.now() + 9 * HOUR_MS), ...definition })
      expect(reply.status, JSON.stringify(reply.body)).toBe(201)
      return event
    },
    async change(changes) {
      const { closesAt, reviewMs, rewards, league, revision } = await get()
      return event.call('PUT', '', { closesAt, reviewMs, rewards, league, revision, ...changes })
    },
    /** Moves the close as near as this machine's speed allows, and waits for it. */
    async closeNow() {
      for (let inMs = 100; ; inMs *= 2) {
        const { status, body } = await event.change({ closesAt: iso(Date.now() + inMs) })
        if (status === 200) break
        expect(body.error.message).toBe('closesAt: is in the past')
      }
      await until(async () => (await get()).status !== 'open')
    },
    /** Waits for a status or a stage. */
    reach: (name) =>
      until(async () => {
        const { status, stage } = await get()
        return status === name || stage === name
      }),
    rule: (action, subject) => event.call('POST', `/${action}`, { ...subject, reason: 'a speed hack' }),
    board: async (query = 'players') =>
      (await get(`/rankings/${query}`)).ranks.map(({ rank, id, total }) => `${rank} ${id} ${total}`),
    round: (number) =>
      until(async () => {
        const round = await get(`/rounds/${number}`)
        return round.round && round
      }),
    async csv(more) {
      const headers = { authorization: `Bearer ${API_KEY}` }
      const response = await fetch(`${fleet.urlOf(0)}${path}${more}`, { headers })
      expect(response.headers.get('content-type')).toBe('text/csv; charset=utf-8')
      return (await response.text()).trimEnd().split('\r\n')
    },
    /** Every rank reward in the ledger, in order. */
    paid: async () =>
      (await fleet.ledgerOf(id)).map(({ player, amount, item }) => `${player} ${amount} ${item}`).sort(),
    explain: async (player) =>
      (await fleet.api('GET', `/v1/players/${player}/explain?event=${id}`)).body.events[0],
    verdicts: async (player) => (await event.explain(player)).findings.map(({ code }) => code),
  }
  return event
}

/** Makes guilds with their members, and returns their IDs. */
export async function makeGuilds(fleet: Fleet, members: Record<string, string[]>) {
  for (const [guild, players] of Object.entries(members)) {
    await fleet.api('PUT', `/v1/guilds/${guild}`, {})
    for (const player of players) await fleet.api('PUT', `/v1/guilds/${guild}/members/${player}`)
  }
  return Object.keys(members)
}

export async function moveTo(fleet: Fleet, player, from, to) {
  await fleet.api('DELETE', `/v1/guilds/${from}/members/${player}`)
  await fleet.api('PUT', `/v1/guilds/${to}/members/${player}`)
}

/** Gives players a result and a total each, as if battles had paid them. `totals` is by player. */
export async function seedScores(fleet, event, totals: [player: string, total: number][]) {
  const endedAt = Date.now()
  for (const shard of fleet.settings.mysqlUrls.keys()) {
    const own = totals.filter(([player]) => fleet.shardOf(player) === shard)
    if (own.length === 0) continue
    await fleet.sql(
      shard,
      'INSERT INTO lasthit_results (player_id, battle_id, event, contribution, place, ended_at, paid_at) VALUES ?',
      [own.map(([player, total]) => [player, `${event}-seed`, event, total, 1, endedAt, endedAt])],
    )
    await fleet.sql(shard, 'INSERT INTO lasthit_player_totals VALUES ?', [
      own.map(([player, total]) => [player, event, total, endedAt * 1000, 1]),
    ])
  }
}
