// The studio's own backend. Every call here is safe to send again after a crash or a lost reply.
import type { Connection, RowDataPacket } from 'mysql2/promise'
import { CHEST } from './present-box.js'

/** Calls Lasthit's HTTP API, with an Idempotency-Key if one is given. */
export type Api = (method: string, path: string, body?: object, key?: string) => Promise<Response>

export interface Present extends RowDataPacket {
  player_id: string
  id: string
  chest: string
  amount: number
}

export const DRAGON = {
  name: 'Dragon',
  hp: 300,
  maxPlayers: 30,
  cooldownMs: 0,
  variance: 0,
  critChance: 0,
  knockOutMs: 60_000,
  phases: [{ name: 'Firestorm', hpPercent: 70, blast: 1000 }],
  skills: { buff: {}, debuff: {}, elixir: {} },
  costs: {
    host: [{ item: 'stamina', amount: 50 }],
    join: [{ item: 'bp', amount: 3 }],
    elixir: [{ item: 'elixir', amount: 1 }],
  },
  rewards: {
    host: [{ item: `${CHEST}gem`, amount: 10 }],
    winner: [{ item: `${CHEST}gem`, amount: 100 }],
    participation: [{ item: `${CHEST}elixir`, amount: 1 }],
  },
}

const pathOf = (...parts: string[]): string => `/v1/${parts.map(encodeURIComponent).join('/')}`

export function hostRaid(api: Api, id: string, host: string): Promise<Response> {
  const seatLimit = { group: 'raid', max: 3 }
  return api('PUT', pathOf('battles', id), { rules: 'card-raid', host, seatLimit, config: DRAGON })
}

export function askForHelp(api: Api, id: string, guild: string): Promise<Response> {
  return api('PUT', pathOf('battles', id, 'tags'), { tags: [`guild:${guild}`] })
}

export function findRaids(api: Api, guild: string): Promise<Response> {
  return api('GET', `/v1/battles?tag=${encodeURIComponent(`guild:${guild}`)}&joinable=true&sort=hp`)
}

/** Swaps a chest for what is in it. */
export function claim(api: Api, { player_id, id, chest, amount }: Present): Promise<Response> {
  const swap = { spend: [{ item: chest, amount }], grant: [{ item: chest.slice(CHEST.length), amount }] }
  return api('POST', pathOf('players', player_id, 'exchanges'), swap, `claim ${id}`)
}

/** Run it now and then for each shard. */
export async function expirePresents(api: Api, shard: Connection): Promise<void> {
  const [expired] = await shard.query<Present[]>(
    'SELECT * FROM presents WHERE expires_at <= NOW() LIMIT 1000',
  )
  for (const { player_id, id, chest, amount } of expired) {
    const loss = { items: [{ item: chest, amount }], reason: 'expired' }
    await api('POST', pathOf('players', player_id, 'spends'), loss, `expire ${id}`)
  }
}
