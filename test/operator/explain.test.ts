import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import {
  idOn,
  paidInFull,
  parkedBattle,
  startBreakableFleet,
  until,
  wellBeforeDeadline,
} from '../support/desk.js'
import { ATTACK, flatRaid, GEM, uniqueId } from '../support/fleet.js'

let fleet: Awaited<ReturnType<typeof startBreakableFleet>>
const refusedPlayers = new Set()

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (refusedPlayers.has(player)) throw new Error('the studio’s table is locked')
  }
  fleet = await startBreakableFleet({ nodes: 2, options: { onGrant } })
})
afterAll(() => fleet.stop())

const ask = (player, query = {}) =>
  fleet.api('GET', `/v1/players/${encodeURIComponent(player)}/explain?${new URLSearchParams(query)}`)

/** The player's nearest battle, found by search, once it has this verdict. */
async function explained(player, verdict) {
  const found = await vi.waitFor(
    async () => {
      const [nearest] = (await ask(player)).body.battles
      expect(nearest).toMatchObject({ verdict })
      return nearest
    },
    { timeout: 30_000, interval: 100 },
  )
  return { ...found, ...found.evidence, text: found.findings[0].text }
}

async function kill(battle, player = uniqueId('killer')) {
  const socket = await fleet.join(battle, player, { attack: 1000 })
  await socket.act(1)
  await socket.next('ended')
  return player
}

describe.concurrent('explain', () => {
  test('says when a winner was paid, as the ledger has it', async () => {
    const battle = await fleet.create()
    const winner = await kill(battle)
    const { payment, text, record } = await explained(winner, 'paid')
    const [row] = await fleet.everywhere('SELECT created_at FROM lasthit_ledger WHERE player_id = ?', [
      winner,
    ])
    const paidAt = new Date(row.created_at).toISOString()
    expect(payment).toMatchObject({ shard: row.shard, paidAt, grants: [{ ...GEM, tier: 'winner' }] })
    expect(text).toContain(`Paid 100 "gem" (winner) at ${paidAt}`)
    expect(record.play).toMatchObject({ counted: 1, last: { action: ATTACK, result: { damage: 1000 } } })
  })

  test('names who came first, and by how much, for a hit that came too late for the log', async () => {
    const [battle, loser] = [await fleet.create(), uniqueId('p')]
    const socket = await fleet.join(battle, loser, { node: 1 })
    const winner = await kill(battle)
    await socket.next('ended')
    const sentAt = Date.now()
    expect((await socket.act(1)).error.code).toBe('battle_over')
    const answeredAt = Date.now()
    await socket.act(2)
    const { record, text, caveats } = await explained(loser, 'beaten')
    const endedAt = Date.parse(record.end.at)
    expect(record.late.source).toBe('node')
    expect(record.late.byMs).toBeGreaterThanOrEqual(sentAt - endedAt)
    expect(record.late.byMs).toBeLessThanOrEqual(answeredAt - endedAt)
    expect(text).toMatch(new RegExp(`"${winner}" came first.* ${record.late.byMs} ms later`))
    expect(caveats.join()).toContain('whether it would have been lethal')
  })

  test('tells a hit after the deadline from one that never arrived', async () => {
    const { late, silent, socket } = await wellBeforeDeadline(async (durationMs) => {
      const [late, silent] = [uniqueId('p'), uniqueId('p')]
      const battle = await fleet.create(flatRaid({ durationMs }))
      const [socket] = await Promise.all([fleet.join(battle, late), fleet.join(battle, silent)])
      return { late, silent, socket }
    })
    await socket.next('ended')
    await socket.act(1)
    expect((await explained(late, 'too_late')).text).toContain('The battle timed out')
    const { record, caveats } = await explained(silent, 'never_arrived')
    expect(record).toMatchObject({ late: null, play: { joined: true, counted: 0 } })
    expect(caveats.join()).toContain('never sent looks the same')
  })

  test('does not take a resend after the end for a late hit', async () => {
    const [battle, player] = [await fleet.create(), uniqueId('p')]
    const socket = await fleet.join(battle, player)
    await socket.act(1)
    await socket.act(1)
    const winner = await kill(battle)
    await socket.next('ended')
    expect((await socket.act(1)).result.damage).toBe(100)
    // Notes go out together, so once a later one is written this player's would be too.
    const witness = uniqueId('p')
    await (await fleet.join(battle, witness)).act(1)
    await explained(witness, 'beaten')
    const { record, text } = await explained(player, 'never_arrived')
    expect(record.play.counted).toBe(1)
    expect(text).toMatch(new RegExp(`last action counted, \\d+ ms before "${winner}" ended`))
  })

  test('gives the threshold that a player fell below', async () => {
    const rewards = { participation: [{ item: 'coin', amount: 1, minContribution: 500 }] }
    const [battle, player] = [await fleet.create(flatRaid({ rewards })), uniqueId('p')]
    await (await fleet.join(battle, player)).act(1)
    await kill(battle)
    expect((await explained(player, 'missed_tier')).text).toContain('100 is below the 500 needed')
  })

  test('finds a grant that keeps failing, even for a host who never came', async () => {
    const host = uniqueId('p')
    refusedPlayers.add(host)
    await kill(await fleet.create({ ...flatRaid({ rewards: { host: [GEM] } }), host }))
    const { text } = await explained(host, 'pending')
    expect(text).toMatch(new RegExp(`pending on MySQL shard ${fleet.shardOf(host)} .*which answers`))
    refusedPlayers.delete(host)
  })

  test('finds a battle that is still running, and gives the reasons for a kick and a cancel', async () => {
    const [battle, kicked, other] = [await fleet.create(), uniqueId('p'), uniqueId('p')]
    await Promise.all([fleet.join(battle, kicked), fleet.join(battle, other)])
    await explained(other, 'running')
    await fleet.api('POST', `/v1/battles/${battle}/kick`, { player: kicked, reason: 'macro use' })
    await fleet.api('POST', `/v1/battles/${battle}/cancel`, { reason: 'wrong boss' })
    const { text, record } = await explained(other, 'cancelled')
    expect(text).toContain('"wrong boss"')
    expect(record.orders.map((order) => order.kind)).toEqual(['cancel'])
    const { findings } = await explained(kicked, 'cancelled')
    expect(findings[1]).toEqual({ code: 'kicked', text: expect.stringContaining('"macro use"') })
  })

  test('works for a studio’s own rules, which rank nobody', async () => {
    const [battle, loud, ringer] = [await fleet.create({ rules: 'bell' }), uniqueId('p'), uniqueId('p')]
    await (await fleet.join(battle, loud)).act(1, 'shout')
    await (await fleet.join(battle, ringer)).act(1, 'ring')
    expect((await explained(loud, 'refused')).text).toContain('too_loud (Not in here.)')
    await explained(ringer, 'paid')
    expect((await ask('a stranger', { battle })).body.battles[0].verdict).toBe('not_joined')
  })

  test('tells a guild war’s winners that they were paid, and its losers that they lost', async () => {
    const [breaker, ally, loser, rival, absent] = Array.from({ length: 5 }, () => uniqueId('p'))
    const teams = [
      { id: 'red', players: [breaker, ally] },
      { id: 'blue', players: [loser, rival, absent] },
    ]
    const { config } = flatRaid({ shieldPercent: 0, rewards: { victory: [GEM] } })
    const battle = await fleet.create({ rules: 'guild-war', teams, config })
    const sockets = await Promise.all([ally, rival, loser].map((player) => fleet.join(battle, player)))
    await sockets[2].act(1)
    await kill(battle, breaker)
    for (const socket of sockets.slice(0, 2)) {
      await socket.next('ended')
      await socket.act(1)
    }
    const codesOf = async (player) =>
      (await ask(player, { battle })).body.battles[0].findings.map(({ code }) => code).join()
    await until(async () => /beaten/.test(await codesOf(ally)))
    await paidInFull(fleet, battle)
    expect(await codesOf(ally)).toBe('paid,beaten')
    expect(await codesOf(breaker)).toBe('paid')
    expect((await explained(loser, 'team_lost')).text).toBe('This player’s team, "blue", lost to "red".')
    expect((await explained(rival, 'beaten')).findings[1].code).toBe('team_lost')
    expect(await codesOf(absent)).toMatch(/^not_joined/)
  })

  test('says that a battle is parked, and then that it is void', async () => {
    const player = uniqueId('p')
    const battle = await parkedBattle(fleet, { player })
    expect((await explained(player, 'parked')).record.status).toBe('parked')
    await fleet.api('POST', `/v1/battles/${battle}/void`, { reason: 'beyond repair' })
    expect((await explained(player, 'void')).text).toContain('"beyond repair"')
  })

  test('says that a reward was taken back, and why', async () => {
    const winner = await kill(await fleet.create())
    await explained(winner, 'paid')
    await fleet.api('PUT', `/v1/players/${winner}/ledger/1/reversal`, { reason: 'an exploit' })
    const { text, findings } = await explained(winner, 'reversed')
    expect(text).toMatch(/100 "gem" \(winner\) was taken back at .*"an exploit"/)
    expect(findings[1].code).toBe('paid')
  })

  test('finds battles by rough time, nearest first', async () => {
    const player = uniqueId('p')
    const [first, second] = [await fleet.create(), await fleet.create()]
    for (const battle of [first, second]) {
      await kill(battle, player)
      await paidInFull(fleet, battle)
    }
    const idsAt = async (query) => (await ask(player, query)).body.battles.map((one) => one.battle)
    const anHourAgo = new Date(Date.now() - 3_600_000).toISOString()
    expect(await idsAt({})).toEqual([second, first])
    expect(await idsAt({ at: anHourAgo })).toEqual([first, second])
    expect(await idsAt({ at: anHourAgo, withinMs: 60_000 })).toEqual([])
    expect((await ask(player, { limit: 1 })).body).toMatchObject({
      battles: [{ battle: second }],
      more: true,
    })
    expect((await ask(player, { at: '2027-01-15 21:00' })).body.error.message).toContain('with an offset')
    expect((await ask(player, { battle: 'none' })).status).toBe(404)
  })
})

describe('explain, with a shard in trouble', () => {
  test('names who came first when both lethal hits are in the log', async () => {
    const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 1) })
    const players = [uniqueId('p'), uniqueId('p')]
    const small = await fleet.join(battle, uniqueId('p'), { attack: 1 })
    const sockets = await Promise.all(players.map((player) => fleet.join(battle, player, { attack: 1000 })))
    // While one segment is held, both hits gather for the next.
    const held = fleet.proxy.hold(/lasthit_segments.*act/)
    const first = small.act(1)
    const { release } = await held
    const acks = Promise.all(sockets.map((socket) => socket.act(1)))
    await Promise.all(sockets.map((socket) => socket.next('waiting')))
    release()
    await first
    const loser = (await acks).findIndex((ack) => ack.error)
    const { record, text } = await explained(players[loser], 'beaten')
    expect(record.late).toMatchObject({ source: 'log', byMs: 0 })
    expect(text).toMatch(new RegExp(`"${players[1 - loser]}" came first.*behind it in the log`))
  })

  test('names the shard that is down, for a grant that waits for it and for a battle that lives on it', async () => {
    const [owed, paid] = [idOn(fleet, 1, 'p'), idOn(fleet, 0, 'p')]
    const away = await fleet.create(flatRaid(), { id: idOn(fleet, 1) })
    await kill(away, paid)
    await paidInFull(fleet, away)
    const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 0) })
    fleet.proxy.refuse()
    await kill(battle, owed)
    expect((await explained(owed, 'pending')).text).toMatch(/pending on MySQL shard 1 .*can’t be reached/)
    expect((await ask(owed)).body.unavailableShards).toEqual([
      { shard: 1, message: expect.stringContaining(`127.0.0.1:${fleet.proxy.port}`) },
    ])
    expect(await explained(paid, 'paid')).toMatchObject({ battle: away, record: null })
    expect((await ask(owed, { battle: away })).body.battles[0].verdict).toBe('unknown')
    await fleet.proxy.resume()
    await explained(owed, 'paid')
  })

  test('does not call a grant paid when its ledger row is gone', async () => {
    const battle = await fleet.create()
    const winner = await kill(battle)
    await paidInFull(fleet, battle)
    await fleet.everywhere('DELETE FROM lasthit_ledger WHERE player_id = ?', [winner])
    await explained(winner, 'missing')
  })
})
