import { expect } from 'vitest'
import { applyChanges } from '../../src/protocol/patch.js'
import { raid } from '../../src/rules/raid/raid.js'
import { ATTACK, flatRaid } from '../support/fleet.js'

/** A raid that is parked by its first timer. */
export const faultyRaid = {
  ...raid,
  name: 'faulty',
  timer() {
    throw new Error('hidden fault')
  },
}

export const spectatorTicket = (fleet, claims = {}) => fleet.ticket('fan', { role: 'spectator', ...claims })

/** A raw spectator socket that has sent its join. A null token sends none. */
export async function knock(fleet, path, { node = 0, token = undefined } = {}) {
  const socket = await fleet.connect(path, node)
  socket.send({
    type: 'join',
    token: token === undefined ? await spectatorTicket(fleet) : (token ?? undefined),
  })
  return socket
}

export const watch = (fleet, battle, how = {}) => knock(fleet, `/v1/watch?battle=${battle}`, how)

/** The state that a raw socket's snapshot and ticks add up to. */
export function stateOf(socket) {
  const [joined] = socket.all('joined')
  return socket.all('tick').reduce((state, tick) => applyChanges(state, tick.changes), joined?.state)
}

/** A war of ann against bob in which each hit on a crystal does exactly the ticket's attack. */
export function duel(config = {}) {
  const teams = [
    { id: 'red', players: ['ann'] },
    { id: 'blue', players: ['bob'] },
  ]
  const flat = { ...flatRaid().config, shieldPercent: 0, combo: { percent: 0 } }
  return { rules: 'guild-war', teams, config: { ...flat, ...config } }
}

/** An ended raid in which ann hit for 100 once a second. Its log is written by hand, so it takes no such time. */
export async function stagedRaid(fleet, { hits, rules = 'raid' }) {
  const id = await fleet.create({ ...flatRaid({ hp: 100 * hits, durationMs: 3_600_000 }), rules })
  const zero = Date.parse((await fleet.battle(id)).createdAt)
  const rows = Array.from({ length: hits + 1 }, (_, seq) => {
    const command = seq === 0 ? ['join', 'ann', 1, {}] : ['act', 'ann', 1, seq, ATTACK]
    return [id, seq + 1, JSON.stringify({ batches: [['stage', seq + 1, zero + 1000 * seq, [command]]] })]
  })
  await fleet.sql(fleet.shardOf(id), 'INSERT INTO lasthit_segments (battle_id, position, body) VALUES ?', [
    rows,
  ])
  await expect.poll(async () => (await fleet.battle(id)).status).toBe('ended')
  return id
}
