import { SignJWT } from 'jose'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { signTicket } from '../../src/index.js'
import { serverMessageSchema } from '../../src/protocol/messages.js'
import { applyChanges } from '../../src/protocol/patch.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

describe.each(TRANSPORTS)('playing over %s', (transport) => {
  const startLine = `listening on ${transport === 'ws' ? 'ws' : 'uWebSockets.js'}`
  let fleet: Fleet
  beforeAll(async () => {
    fleet = await startFleet({ nodes: 2, options: { transport } })
  })
  afterAll(() => fleet.stop())

  test('the start-up log names the transport', () => {
    expect(fleet.logs.map(({ msg }) => msg)).toContain(startLine)
  })

  test('a player joins, acts, and hears the ack, the tick, the outcome and the grant, in that order', async () => {
    const battle = await fleet.create(flatRaid({ hp: 150 }))
    const socket = await fleet.join(battle, 'hero', { claims: { name: '勇者' } })
    expect(socket.joined).toMatchObject({
      lastSeq: 0,
      resumed: false,
      state: { hp: 150, players: [{ name: '勇者' }] },
    })
    expect((await socket.act(1)).result.damage).toBe(100)
    expect((await socket.act(2)).result.damage).toBe(50)
    await socket.next('granted')

    const fromLastAck = socket.messages.slice(socket.messages.findLastIndex(({ type }) => type === 'ack'))
    expect(fromLastAck.filter(({ type }) => type !== 'heartbeat')).toMatchObject([
      { type: 'ack', seq: 2 },
      { type: 'tick' },
      { type: 'ended', outcome: { reason: 'killed', winner: 'hero', winningTeam: null } },
      { type: 'granted', id: battle, items: [GEM] },
    ])
    for (const message of socket.messages) expect(serverMessageSchema.parse(message)).toEqual(message)
    const state = socket
      .all('tick')
      .reduce((before, { changes }) => applyChanges(before, changes), socket.joined.state)
    expect(state).toEqual((await fleet.battle(battle)).state)
  })

  test('actions sent right behind the join are answered after it, and share ticks', async () => {
    const socket = await fleet.knock(await fleet.create(), 'eager', { attack: 1 })
    const acks = await Promise.all(Array.from({ length: 32 }, (_, index) => socket.act(index + 1)))
    expect(acks.map((ack) => ack.result.damage)).toEqual(Array(32).fill(1))
    expect(socket.messages[0].type).toBe('joined')
    expect((await socket.next('tick')).changes).toContainEqual({ path: '/hp', json: '968' })
  })

  test('a refused action is answered, uses its seq, and leaves the connection open', async () => {
    const socket = await fleet.join(await fleet.create(flatRaid({ cooldownMs: 60_000 })), 'a')
    expect((await socket.act(1, { type: 'attack', damage: 9999 })).error).toMatchObject({
      code: 'bad_action',
    })
    expect((await socket.act(2, null)).error.code).toBe('bad_action')
    expect((await socket.act(3)).result.damage).toBe(100)
    expect((await socket.act(4)).error.code).toBe('cooldown')
  })

  test('a resend gets the first answer, on another node and after the end too', async () => {
    const battle = await fleet.create({
      rules: 'raid',
      config: { hp: 100_000, cooldownMs: 0, durationMs: 600_000 },
    })
    const first = await fleet.join(battle, 'a', { session: 's', attempt: 1, attack: 10_000 })
    const answers = [await first.act(1), await first.act(2, 'nonsense')]
    expect(await first.act(1)).toEqual(answers[0])

    const second = await fleet.join(battle, 'a', { node: 1, session: 's', attempt: 2 })
    expect(second.joined).toMatchObject({ lastSeq: 2, resumed: true })
    expect(await first.refusal()).toEqual({ code: 'replaced', closeCode: 4409 })
    expect([await second.act(1), await second.act(2)]).toEqual(answers)
    expect((await fleet.battle(battle)).state.hp).toBe(100_000 - answers[0].result.damage)

    await (await fleet.join(battle, 'b', { attack: 1e9 })).act(1)
    await second.next('ended')
    const third = await fleet.join(battle, 'a', { node: await fleet.addNode(), session: 's', attempt: 3 })
    expect(third.joined).toMatchObject({ lastSeq: 2, resumed: true })
    expect([await third.act(1), await third.act(2)]).toEqual(answers)
    expect((await third.act(3)).error).toEqual({ code: 'battle_over' })
  })

  test('a join from an abandoned connection is turned away, and another session takes over', async () => {
    const battle = await fleet.create()
    const current = await fleet.join(battle, 'a', { session: 's', attempt: 5 })
    const stale = await fleet.knock(battle, 'a', { node: 1, session: 's', attempt: 4 })
    expect((await stale.refusal()).code).toBe('replaced')
    expect((await current.act(1)).result.damage).toBe(100)
    expect((await fleet.join(battle, 'a', { session: 't', attempt: 1 })).joined).toMatchObject({
      lastSeq: 1,
      resumed: false,
    })
    expect((await current.refusal()).code).toBe('replaced')
  })

  test('joining a battle that has ended gives joined, ended and the grant again', async () => {
    const battle = await fleet.create()
    await (await fleet.join(battle, 'a', { attack: 1000 })).act(1)
    const again = await fleet.join(battle, 'a', { node: 1 })
    await again.next('granted')
    expect(again.messages.map(({ type }) => type)).toEqual(['joined', 'ended', 'granted'])
  })

  test('others see a player go offline, and a quiet connection gets heartbeats', async () => {
    const battle = await fleet.create()
    const [stays, leaves] = [
      await fleet.player(battle, 'stays'),
      await fleet.join(battle, 'leaves', { node: 1 }),
    ]
    await expect.poll(() => stays.state.players[1]?.online).toBe(true)
    await leaves.next('heartbeat')
    leaves.close()
    await expect.poll(() => stays.state.players[1].online).toBe(false)
  })

  describe('bad input closes its sender alone, with a code', () => {
    const secret = Buffer.from(TOKEN_SECRET)
    const jwt = (alg) => new SignJWT({ sub: 'x', anyBattle: true }).setProtectedHeader({ alg })
    const join = async (token) => ({ type: 'join', token: await token })
    let battle: string
    let bystander: Awaited<ReturnType<Fleet['player']>>
    beforeAll(async () => {
      battle = await fleet.create(flatRaid({ hp: 1e9, maxPlayers: 1 }))
      bystander = await fleet.player(battle, 'bystander')
    })

    test.each([
      ['a broken frame', () => '{"type":', 'bad_frame', /not JSON/],
      ['a binary frame', () => Buffer.from('{}'), 'bad_frame', /text/],
      ['an unknown message', () => ({ type: 'dance' }), 'bad_message', /type/],
      ['an act before the join', () => ({ type: 'act', seq: 1, action: ATTACK }), 'bad_message', /join/],
      ['no ticket', () => ({ type: 'join' }), 'unauthorized', /no token/],
      [
        'a forged ticket',
        () => join(signTicket('x'.repeat(32), { sub: 'x', anyBattle: true })),
        'unauthorized',
        /signature/,
      ],
      [
        'an expired ticket',
        () => join(signTicket(TOKEN_SECRET, { sub: 'x', anyBattle: true }, -5000)),
        'unauthorized',
        /expired/,
      ],
      [
        'a ticket with no expiry',
        () => join(jwt('HS256').setAudience('lasthit').sign(secret)),
        'unauthorized',
        /exp/,
      ],
      [
        'a ticket for another service',
        () => join(jwt('HS256').setAudience('shop').setExpirationTime('1h').sign(secret)),
        'unauthorized',
        /aud/,
      ],
      [
        'another algorithm',
        () => join(jwt('HS512').setAudience('lasthit').setExpirationTime('1h').sign(secret)),
        'unauthorized',
        /alg/,
      ],
      [
        'a ticket for another battle',
        () => join(fleet.ticket('x', { battle: 'other' })),
        'unauthorized',
        /another battle/,
      ],
      [
        'a ticket for no battle',
        () => join(signTicket(TOKEN_SECRET, { sub: 'x' })),
        'unauthorized',
        /anyBattle/,
      ],
      ['a full battle', () => join(fleet.ticket('x')), 'battle_full', /1 players/],
    ])('%s', async (_, message, code, cause) => {
      const socket = await fleet.connect(`/v1/play?battle=${battle}`)
      socket.send(await message())
      const { closeCode } = await socket.refusal()
      expect(socket.messages).toMatchObject([{ type: 'error', code, message: expect.stringMatching(cause) }])
      expect(Math.floor(closeCode / 100)).toBe(44)
      expect((await bystander.act(ATTACK)).result.damage).toBe(100)
    })

    test('an unknown battle, a missing battle and an unknown path', async () => {
      expect(await (await fleet.knock('nowhere', 'x')).refusal()).toEqual({
        code: 'battle_not_found',
        closeCode: 4404,
      })
      expect((await (await fleet.connect('/v1/play')).refusal()).code).toBe('bad_message')
      expect((await (await fleet.connect('/v2/play?battle=b')).refusal()).code).toBe('bad_message')
    })

    test('stats that the rules refuse take no seat', async () => {
      const own = await fleet.create(flatRaid({ maxPlayers: 1 }))
      expect((await (await fleet.knock(own, 'x', { attack: -5 })).refusal()).code).toBe('bad_stats')
      expect((await fleet.join(own, 'y')).joined.state.players).toMatchObject([{ id: 'y' }])
    })

    test('a seq that skips ahead, after what came before it is answered', async () => {
      const socket = await fleet.join(await fleet.create(), 'x')
      socket.send({ type: 'act', seq: 1, action: ATTACK })
      socket.send({ type: 'act', seq: 3, action: ATTACK })
      expect(await socket.refusal()).toEqual({ code: 'bad_seq', closeCode: 4400 })
      expect(socket.all('ack')).toMatchObject([{ seq: 1, result: { damage: 100 } }])
    })

    test('of many who race for the last seats over two nodes, the cap gets in', async () => {
      const own = await fleet.create(flatRaid({ maxPlayers: 5 }))
      const answers = await Promise.all(
        Array.from({ length: 20 }, async (_, n) => {
          const socket = await fleet.knock(own, `p${n}`, { node: n % 2 })
          return socket.next('joined').then(
            () => 'joined',
            () => socket.all('error')[0].code,
          )
        }),
      )
      expect(answers.sort()).toEqual([...Array(15).fill('battle_full'), ...Array(5).fill('joined')])
    })
  })
})
