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

/** Creates a battle with a log that is written by hand, so that it takes no time to fight. */
export async function staged(fleet, request, segments) {
  const id = await fleet.create(request)
  await fleet.tables.writeLog(id, segments)
  return id
}

export const untilEnded = (fleet, id) =>
  expect.poll(async () => (await fleet.battle(id)).status).toBe('ended')

/** An ended raid in which ann hit for 100 once a second. */
export async function stagedRaid(fleet, { hits, rules = 'raid' }) {
  const segments = Array.from({ length: hits + 1 }, (_, seq) => [
    1000 * seq,
    [seq === 0 ? ['join', 'ann', 1, {}] : ['act', 'ann', 1, seq, ATTACK]],
  ])
  const id = await staged(fleet, { ...flatRaid({ hp: 100 * hits, durationMs: 3_600_000 }), rules }, segments)
  await untilEnded(fleet, id)
  return id
}

export async function order(fleet, id, kind, more = {}) {
  const { status, body } = await fleet.api('POST', `/v1/battles/${id}/${kind}`, { reason: 'a test', ...more })
  expect(status, JSON.stringify(body)).toBe(200)
  return body
}
