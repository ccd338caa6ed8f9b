import { afterAll, beforeAll, expect, test } from 'vitest'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet } from '../support/fleet.js'

const RACES = Number(process.env.RACES ?? 40)
const PLAYERS = 100
const AT_ONCE = 4

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 3 })
})
afterAll(() => fleet.stop())

async function race(tokens) {
  const battle = await fleet.create(flatRaid({ hp: 1000 }))
  const sockets = await Promise.all(
    tokens.map(async (token, index) => {
      const socket = await fleet.connect(`/v1/play?battle=${battle}`, index % 3)
      socket.send({ type: 'join', token })
      return Object.assign(socket, { player: (await socket.next('joined')).player })
    }),
  )
  // From a different player each time, so that every node and shard gets to win.
  const first = Math.floor(Math.random() * PLAYERS)
  const order = [...sockets.slice(first), ...sockets.slice(0, first)]
  const acks = await Promise.all(order.map((socket) => socket.act(1, ATTACK)))
  const endings = await Promise.all(sockets.map((socket) => socket.next('ended')))

  const killers = order.filter((_, index) => acks[index].result)
  expect(killers).toHaveLength(1)
  const [{ player: winner }] = killers
  expect(acks.filter((ack) => ack.result).map((ack) => ack.result.damage)).toEqual([1000])
  expect(acks.filter((ack) => ack.error?.code === 'battle_over')).toHaveLength(PLAYERS - 1)
  expect(new Set(endings.map(({ outcome }) => JSON.stringify(outcome)))).toEqual(
    new Set([JSON.stringify({ reason: 'killed', winner, winningTeam: null })]),
  )
  expect(await killers[0].next('granted')).toEqual({ type: 'granted', id: battle, items: [GEM] })
  expect(sockets.flatMap((socket) => socket.all('granted'))).toHaveLength(1)
  for (const socket of sockets) socket.close()
  return { battle, shard: fleet.shardOf(winner), player: winner, ...GEM }
}

test(`in each of ${RACES} races of 100 lethal hits over three nodes, one player wins, all hear who, and one row is paid`, async () => {
  const lanes = Array.from({ length: AT_ONCE }, async (_, lane) => {
    const players = Array.from({ length: PLAYERS }, (_, index) => `racer-${lane}-${index}`)
    const tokens = await Promise.all(
      players.map((player) => fleet.ticket(player, { stats: { attack: 5000 } })),
    )
    const results = []
    for (let count = 0; count < RACES / AT_ONCE; count++) results.push(await race(tokens))
    return results
  })
  const expected = (await Promise.all(lanes)).flat()

  const byBattle = (a, b) => a.battle.localeCompare(b.battle)
  const ledger = await fleet.everywhere(
    'SELECT source_id AS battle, player_id AS player, item, amount FROM lasthit_ledger',
  )
  expect(ledger.sort(byBattle)).toEqual(expected.sort(byBattle))
  expect(new Set(ledger.map((row) => row.shard))).toEqual(new Set([0, 1]))
  expect(await fleet.everywhere('SELECT battle_id FROM lasthit_outcomes')).toHaveLength(RACES)
  expect(await fleet.breaches()).toEqual([])
}, 300_000)
