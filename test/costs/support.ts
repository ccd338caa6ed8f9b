import { type Fleet, flatRaid, uniqueId } from '../support/fleet.js'

export const ELIXIR = { type: 'elixir' }
export const COSTS = {
  host: [{ item: 'stamina', amount: 50 }],
  join: [{ item: 'bp', amount: 3 }],
  elixir: [{ item: 'elixir', amount: 1 }],
}

/** The first hit knocks out everyone who is there. */
export function paidRaid({ costs = COSTS as object, config = {}, ...request } = {}) {
  const phases = [{ name: 'Angry', hpPercent: 99, blast: 1_000_000 }]
  const skills = { elixir: {} }
  return { ...flatRaid({ skills, phases, knockOutMs: 600_000, rewards: {}, costs, ...config }), ...request }
}

/** Returns the ID of a new player who has these items. */
export async function playerWith(fleet: Fleet, has: Record<string, number>, player = uniqueId('p')) {
  const items = Object.entries(has).map(([item, amount]) => ({ item, amount }))
  const headers = { 'idempotency-key': uniqueId('key') }
  const { status } = await fleet.api('POST', `/v1/players/${player}/grants`, { items }, { headers })
  if (status !== 200) throw new Error(`The grant gave ${status}`)
  return player
}

export async function itemsOf(fleet: Fleet, player: string) {
  return Object.fromEntries((await fleet.inventory(player)).map(({ item, amount }) => [item, amount]))
}

/** A player's costs and refunds, oldest first, such as `cost -3 bp join`. */
export async function movesOf(fleet: Fleet, player: string) {
  const { body } = await fleet.api('GET', `/v1/players/${player}/ledger?order=oldest`)
  return body.entries
    .filter(({ source }) => ['cost', 'refund'].includes(source.kind))
    .map(({ source, amount, item, reason }) => `${source.kind} ${amount} ${item} ${reason}`)
}

/** `joined`, or the code that the socket was turned away with. */
export function answerTo(socket) {
  return socket.next('joined').then(
    () => 'joined',
    async () => (await socket.refusal()).code,
  )
}

export function order(fleet: Fleet, battle: string, kind: string, more = {}) {
  return fleet.api('POST', `/v1/battles/${battle}/${kind}`, { reason: 'a test', ...more })
}
