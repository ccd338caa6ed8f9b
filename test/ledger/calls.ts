import { Redis } from 'ioredis'
import { flatRaid, uniqueId } from '../support/fleet.js'

export const gems = (amount) => [{ item: 'gem', amount }]

/** The API calls that change a player's books or read their ledger. */
export function callsOn(fleet) {
  const path = (player) => `/v1/players/${encodeURIComponent(player)}`
  const post = (kind, player, body, { key = uniqueId('key'), node = 0 } = {}) =>
    fleet.api('POST', `${path(player)}/${kind}`, body, { node, headers: { 'idempotency-key': key } })
  return {
    post,
    grant: (player, amount, how = {}) => post('grants', player, { items: gems(amount) }, how),
    spend: (player, amount, how = {}) => post('spends', player, { items: gems(amount) }, how),
    reverse: (player, entry, reason = 'paid by mistake', node = 0) =>
      fleet.api('PUT', `${path(player)}/ledger/${entry}/reversal`, { reason }, { node }),
    ledger: async (player, query = '') => (await fleet.api('GET', `${path(player)}/ledger?${query}`)).body,
  }
}

/** Has each player hit once for the given damage, in order, which kills the boss. It waits for the results. */
export async function playRaid(fleet, event, hits: Record<string, number>, id = uniqueId()) {
  const hp = Object.values(hits).reduce((sum, damage) => sum + damage)
  await fleet.create({ ...flatRaid({ hp }), event }, { id })
  return fight(fleet, id, hits)
}

export async function fight(fleet, id, hits: Record<string, number>) {
  const sockets = await Promise.all(
    Object.entries(hits).map(([player, attack]) => fleet.join(id, player, { attack })),
  )
  for (const socket of sockets) await socket.act(1)
  await sockets.at(-1).next('granted')
  for (const socket of sockets) socket.close()
  return id
}

export async function withRedis(url, work) {
  const redis = new Redis(url)
  try {
    return await work(redis)
  } finally {
    redis.disconnect()
  }
}

/** An ID that lives on this shard. */
export function idOn(fleet, shard, prefix = 'p') {
  for (;;) {
    const id = uniqueId(prefix)
    if (fleet.shardOf(id) === shard) return id
  }
}
