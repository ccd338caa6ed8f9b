import { expect, onTestFinished, test } from 'vitest'
import { until } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds } from './support.js'

test('the lobby shows a league’s table, pairings and countdown, and a delayed one shows nothing early', async () => {
  const fleet = await startFleet({ options: { publicSpectators: true } })
  onTestFinished(fleet.stop)
  await fleet.addNode({ spectatorDelayMs: 600_000 })
  const [lobby, delayed] = await Promise.all([0, 1].map((node) => fleet.connect('/v1/lobby', node)))
  for (const socket of [lobby, delayed]) socket.send({ type: 'join' })
  const shown = (isWanted) =>
    until(() => lobby.messages.flatMap(({ leagues = [] }) => leagues).findLast(isWanted))

  const guilds = await makeGuilds(fleet, { a: ['a1'], b: ['b1'], c: ['c1'] })
  const rounds = [iso(Date.now()), iso(Date.now() + HOUR_MS)]
  const event = await eventOn(fleet).define({ league: { guilds, rounds, rosterLeadMs: 0, battle: FLAT_WAR } })
  const [{ battle }] = (await event.round(1)).wars
  await (await fleet.join(battle, 'b1')).act(1)

  const league = await shown(({ pairings }) => pairings[0]?.winner)
  expect(league).toMatchObject({
    event: event.id,
    countdown: { round: 2 },
    table: [{ guild: 'b', wins: 1, points: 3 }, { guild: 'c' }, { guild: 'a', losses: 1 }],
    pairingCount: 2,
    pairings: [
      { guilds: ['a', 'b'], battle, winner: 'b' },
      { guilds: ['c'], battle: null },
    ],
  })
  expect(league.countdown.inMs).toBeLessThan(HOUR_MS)
  await shown(({ countdown }) => countdown.round === 2 && countdown.inMs < league.countdown.inMs)
  expect(new Set(delayed.messages.map(({ type }) => type))).toEqual(new Set(['lobby']))
})
