import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, it } from 'vitest'
import { MAX_PAYLOAD_BYTES } from '../../src/gateway/transports/transport.js'
import { closeCodeOf } from '../../src/protocol/error-codes.js'
import { MAX_ACT_BYTES, MAX_FRAME_BYTES, MAX_IN_FLIGHT, MAX_JSON_DEPTH } from '../../src/protocol/limits.js'
import { defineRules, z } from '../../src/rules/index.js'
import { metricOf, startFight, until } from '../fleet/fight.js'
import { ATTACK, type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

/** Each action makes a tick so large that the kernel's buffers soon fill. */
const loud = defineRules({
  name: 'loud',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000) }),
  stats: z.object({}),
  action: z.unknown(),
  setup: () => ({ count: 0 }),
  join() {},
  act: (state) => ({ count: ++state.count }),
  view: ({ count }) => ({ noise: String(count % 10).repeat(400_000) }),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  rewards: () => [],
})

const refused = (code) => ({ code, closeCode: closeCodeOf(code) })
const padded = (message, bytes) => JSON.stringify(message).padEnd(bytes)
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth))
const act = (seq, action: unknown = ATTACK) => ({ type: 'act', seq, action })
const range = (count) => Array.from({ length: count }, (_, index) => index + 1)

describe.concurrent.each(TRANSPORTS)('sockets on %s', (transport) => {
  let fleet: Fleet
  beforeAll(async () => {
    fleet = await startFleet({ options: { transport, rules: [loud] } })
  })
  afterAll(() => fleet.stop())
  const raid = () => fleet.create(flatRaid({ hp: 1e9 }))
  const joinNew = async (how = {}) => fleet.join(await raid(), uniqueId('p'), how)

  // First, so that its half a minute passes while the others run.
  it('are cut if they answer no ping, kept if they are only idle, and not pinged while they talk', async ({
    expect,
  }) => {
    const [idle, busy, dead] = [await joinNew(), await joinNew(), await joinNew()]
    dead.socket.pong = () => {}
    let pings = 0
    busy.socket.on('ping', () => pings++)
    for (let seq = 1; dead.socket.readyState === dead.socket.OPEN; seq++)
      await busy.act(seq).then(() => sleep(500))
    expect(await dead.closed).toBe(1006)
    expect(pings).toBe(0)
    expect((await idle.act(1)).result.damage).toBe(100)
  })

  it('take a frame up to the limit, and not a byte more', async ({ expect }) => {
    const path = `/v1/play?battle=${await raid()}`
    const join = { type: 'join', token: await fleet.ticket(uniqueId('p')) }
    const [fits, over, huge] = await Promise.all(range(3).map(() => fleet.connect(path)))
    fits.send(padded(join, MAX_FRAME_BYTES))
    over.send(padded(join, MAX_FRAME_BYTES + 1))
    huge.send(padded(join, MAX_PAYLOAD_BYTES + 1))
    await fits.next('joined')
    expect(await over.refusal()).toEqual(refused('too_large'))
    expect(await huge.closed).toBe(transport === 'ws' ? 1009 : 1006)
  })

  it('take an act up to the limit, and not a byte more', async ({ expect }) => {
    const socket = await joinNew()
    socket.send(padded(act(1), MAX_ACT_BYTES))
    expect((await socket.next('ack')).result.damage).toBe(100)
    socket.send(padded(act(2), MAX_ACT_BYTES + 1))
    expect(await socket.refusal()).toEqual(refused('too_large'))
  })

  it('take JSON nested up to the limit, and not a level more', async ({ expect }) => {
    const socket = await joinNew()
    expect((await socket.act(1, nested(MAX_JSON_DEPTH - 1))).error.code).toBe('bad_action')
    socket.send(act(2, nested(MAX_JSON_DEPTH)))
    expect(await socket.refusal()).toEqual(refused('too_large'))
  })

  it('delay actions past the rate, which a new connection does not reset', async ({ expect }) => {
    const node = await fleet.addNode({ actionsPerSecond: 2 })
    const [id, player] = [await raid(), uniqueId('p')]
    const first = await fleet.join(id, player, { node })
    const startedAt = performance.now()
    await Promise.all(range(MAX_IN_FLIGHT).map((seq) => first.act(seq)))
    const second = await fleet.join(id, player, { node })
    const acks = await Promise.all(range(4).map((more) => second.act(MAX_IN_FLIGHT + more)))
    expect(acks.map(({ result }) => result.damage)).toEqual([100, 100, 100, 100])
    // A lower bound, which no slow machine can break.
    expect(performance.now() - startedAt).toBeGreaterThan(1900)
  })

  it('close a flood of actions or pings, while the battle goes on', async ({ expect }) => {
    const fight = await startFight(fleet, [0])
    const [actor, pinger] = await Promise.all(range(2).map(() => fleet.join(fight.id, uniqueId('p'))))
    for (const seq of range(2000)) {
      actor.send(act(seq, 'junk'))
      pinger.socket.ping()
    }
    expect(await actor.refusal()).toEqual(refused('too_many_in_flight'))
    expect(await pinger.refusal()).toEqual(refused('rate_limited'))
    await fight.goesOn()
    await fight.finish()
  })

  it('close a connection that does not join in time', async ({ expect }) => {
    const socket = await fleet.connect('/v1/play?battle=b', await fleet.addNode({ joinTimeoutMs: 100 }))
    expect(await socket.refusal()).toEqual(refused('join_timeout'))
  })

  it('are refused by a full node, until one leaves', async ({ expect }) => {
    const node = await fleet.addNode({ connectionsPerNode: 2 })
    const [first] = [await joinNew({ node }), await joinNew({ node })]
    expect(await (await fleet.connect('/v1/play?battle=b', node)).refusal()).toEqual(refused('node_full'))
    first.close()
    await until('the place to come free', async () => (await metricOf(node, 'sockets')) === 1)
    await joinNew({ node })
  })

  it('that hold no ticket give way to a player on a full node', async ({ expect }) => {
    const node = await fleet.addNode({ connectionsPerNode: 1, joinTimeoutMs: 600_000 })
    const id = await raid()
    const squatter = await fleet.connect('/v1/play?battle=b', node)
    await fleet.player(id, uniqueId('p'), { node })
    expect(await squatter.refusal()).toEqual(refused('node_full'))
  })

  it('are counted for each player', async ({ expect }) => {
    const node = await fleet.addNode({ connectionsPerPlayer: 2 })
    for (const _ of range(2)) await fleet.join(await raid(), 'ann', { node })
    const third = await fleet.knock(await raid(), 'ann', { node })
    expect(await third.refusal()).toEqual(refused('too_many_connections'))
    await fleet.join(await raid(), 'bob', { node })
  })

  it('can’t be opened by one player without end', async ({ expect }) => {
    const node = await fleet.addNode({ connectionsPerPlayer: 1000 })
    const join = { type: 'join', token: await fleet.ticket('ann') }
    const sockets = await Promise.all(range(120).map(() => fleet.connect('/v1/play?battle=none', node)))
    for (const socket of sockets) socket.send(join)
    const refusals = await Promise.all(sockets.map((socket) => socket.refusal()))
    expect(refusals).toContainEqual(refused('rate_limited'))
    expect(refusals).toContainEqual(refused('battle_not_found'))
  })

  it('are closed once a player has had their share of the log, and others still win', async ({ expect }) => {
    const node = await fleet.addNode({ commandsPerPlayer: 4 })
    const id = await fleet.create()
    const greedy = await fleet.join(id, 'ann', { node })
    for (const seq of range(3)) await greedy.act(seq)
    greedy.send(act(4))
    expect(await greedy.refusal()).toEqual(refused('log_full'))
    expect(await (await fleet.knock(id, 'ann', { node })).refusal()).toEqual(refused('log_full'))
    expect((await (await fleet.join(id, 'bob', { node, attack: 5000 })).act(1)).result.damage).toBe(700)
  })

  it.for(['player', 'spectator'])(
    'of a %s who stops reading are cut, and the battle goes on',
    async (role, { expect, onTestFinished }) => {
      const node = await fleet.addNode({ spectatorTickMs: 50 })
      const id = await fleet.create({ rules: 'loud' })
      const deaf = await fleet.connect(`/v1/${role === 'player' ? 'play' : 'watch'}?battle=${id}`, node)
      deaf.send({ type: 'join', token: await fleet.ticket('deaf', { role }) })
      await deaf.next('joined')
      deaf.socket.pause()
      // Or on a slow machine it could be taken for dead before its buffer is full.
      const pongs = setInterval(() => deaf.socket.pong(), 1000)
      onTestFinished(() => clearInterval(pongs))
      const player = await fleet.player(id, 'ann', { node })
      const statuses = []
      player.on('status', (status) => statuses.push(status))
      let count = 0
      await until('the socket to be cut', async () => {
        expect((await player.act(null)).result).toEqual({ count: ++count })
        return (await metricOf(node, 'dropped_sockets_total', 'slow_reader')) === 1
      })
      await until('it to be forgotten', async () => (await metricOf(node, 'sockets')) === 1)
      expect((await player.act(null)).result).toEqual({ count: count + 1 })
      expect(statuses).not.toContain('reconnecting')
    },
  )

  it('admit a ticket to its own battle and role alone', async ({ expect }) => {
    const [own, other] = [await raid(), await raid()]
    const admitted = []
    for (const role of ['player', 'spectator']) {
      const token = await fleet.ticket(uniqueId('p'), { battle: own, role })
      for (const door of ['play', 'watch']) {
        for (const id of [own, other, own.toUpperCase(), `${own}%20`]) {
          const socket = await fleet.connect(`/v1/${door}?battle=${id}`)
          socket.send({ type: 'join', token })
          if (await socket.next('joined').catch(() => false)) admitted.push(`${role} ${door} ${id}`)
          else expect(await socket.refusal()).toEqual(refused('unauthorized'))
        }
      }
      const asKey = { headers: { authorization: `Bearer ${token}` } }
      expect((await fleet.api('GET', `/v1/battles/${own}`, undefined, asKey)).status).toBe(401)
    }
    expect(admitted).toEqual([`player play ${own}`, `spectator watch ${own}`])
  })

  it('answer any malformed frame with a refusal that blames the sender', async ({ expect }) => {
    const node = await fleet.addNode({
      logTo: { write: (line) => logs.push(JSON.parse(line)) },
      logLevel: 'warn',
    })
    const logs = []
    const id = await fleet.create(flatRaid({ hp: 1e9, maxPlayers: 1000 }))
    const field = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.nat(3),
      fc.constantFrom('__proto__', '\ud800', 2 ** 53),
    )
    const action = fc.oneof(
      field,
      fc.record({ type: fc.constantFrom('heal', 'constructor', 'toString'), target: field }),
    )
    const message = fc.record(
      {
        type: fc.constantFrom('join', 'act', 'ack'),
        seq: field,
        action,
        token: field,
        session: field,
        attempt: field,
      },
      { requiredKeys: ['type'] },
    )
    const text = fc
      .oneof(
        message,
        action.map((action) => act(1, action)),
      )
      .map((value) => JSON.stringify(value))
    const frame = fc.oneof(
      { arbitrary: text, weight: 4 },
      fc.tuple(text, fc.nat(40)).map(([whole, length]) => whole.slice(0, length)),
      fc.json(),
      fc.uint8Array(),
      fc.constant('['.repeat(4000) + ']'.repeat(4000)),
    )
    const property = fc.asyncProperty(fc.boolean(), frame, async (joined, frame) => {
      const socket = await (joined
        ? fleet.join(id, uniqueId('p'), { node })
        : fleet.connect(`/v1/play?battle=${id}`, node))
      socket.send(frame)
      const ack = await socket.next('ack').catch(() => null)
      if (ack) expect(ack.error.code).toBe('bad_action')
      else expect((await socket.refusal()).code).toMatch(/^(bad_(frame|message|seq)|too_large|unauthorized)$/)
      socket.close()
    })
    await fc.assert(property, { seed: 4, numRuns: 80 })
    expect((await fleet.battle(id)).state.hp).toBe(1e9)
    expect(logs.filter(({ level }) => level >= 50)).toEqual([])
  })

  it('are cut for bytes that are no WebSocket frames', async ({ expect }) => {
    const property = fc.asyncProperty(fc.uint8Array({ minLength: 1 }), async (bytes) => {
      const socket = await fleet.connect('/v1/play?battle=b')
      socket.socket._socket.end(bytes)
      expect(await socket.closed).not.toBe(closeCodeOf('internal'))
    })
    await fc.assert(property, { seed: 4, numRuns: 40 })
    expect((await (await joinNew()).act(1)).result.damage).toBe(100)
  })
})
