import { once } from 'node:events'
import Ajv from 'ajv/dist/2020.js'
import { pack, unpack } from 'msgpackr'
import { afterAll, beforeAll, describe, test } from 'vitest'
import { WebSocket } from 'ws'
import { readBattle } from '../../src/battle/battle-rows.js'
import { messageOf } from '../../src/features/webhooks/event.js'
import { Tickets } from '../../src/gateway/tickets.js'
import { signTicket } from '../../src/index.js'
import { withShards } from '../../src/offline.js'
import { frameWithSecret } from '../../src/protocol/frame.js'
import { raid, refuse } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'
import { API_KEY, ATTACK, type Fleet, flatRaid, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

const HALF = '🐉'.slice(0, 1)
/** Rules that cut text through an emoji, wherever they can. */
const careless = {
  ...raid,
  name: 'careless',
  blankIsAbsent: false,
  join: (state, player, stats, battle) =>
    player.id === 'barred' ? refuse('barred', HALF) : raid.join(state, player, stats, battle),
  act: (state, player, action, battle) => ({
    ...raid.act(state, player, action, battle),
    cry: HALF,
    path: '\\ud83d',
  }),
  view: ({ boss }) => ({ name: HALF, cry: `${boss.hp}${HALF}`, later: boss.hp < 1000 && { [HALF]: [HALF] } }),
  privateView: ({ boss }) => `${boss.hp}${HALF}`,
}

const abrupt = { ...raid, name: 'abrupt', act: (_state, _player, _action, battle) => battle.end(HALF) }

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, options: { rules: [careless, abrupt], publicSpectators: true } })
  for (const transport of TRANSPORTS) await fleet.addNode({ transport })
})
afterAll(() => fleet.stop())

/** A player that keeps its frames as they came, and has joined. */
async function listen(battle, player, offers, node = 0) {
  const socket = new WebSocket(`${fleet.urlOf(node)}/v1/play?battle=${battle}`, offers)
  const frames = { text: [], binary: [] }
  socket.on('message', (data, binary) => (binary ? frames.binary.push(data) : frames.text.push(`${data}`)))
  await once(socket, 'open')
  socket.send(JSON.stringify({ type: 'join', token: await fleet.ticket(player) }))
  await once(socket, 'message')
  return { ...frames, socket, protocol: socket.protocol }
}

describe.concurrent('a client in another language', () => {
  test('gets well-formed text, whatever tickets and rules hold', async ({ expect }) => {
    const named = await fleet.join(await fleet.create(), 'ann', { claims: { name: `Ann${HALF}` } })
    expect(named.joined.state.players[0].name).toBe('Ann\ufffd')
    const claims = () => ({ sub: 'ann', anyBattle: true, name: HALF })
    const forRules = await new Tickets(fleet.settings as never, claims).check('any', 'player', null)
    expect(forRules.name).toBe('\ufffd')
    expect(`${frameWithSecret(JSON.stringify(HALF), '').payload}`).toBe('"\ufffd"')

    const battle = await fleet.create({ ...flatRaid({ name: HALF }), rules: 'careless' })
    const [json, compact] = [await listen(battle, 'a', []), await listen(battle, 'b', ['lasthit.compact.v2'])]
    const barred = await listen(battle, 'barred', [])
    const ack = await (await fleet.join(battle, 'c')).act(1)
    expect(ack.result).toMatchObject({ cry: '\ufffd', path: '\\ud83d' })
    await expect.poll(() => json.text.join()).toContain('"path":"/later"')
    await expect.poll(() => json.text.join()).toContain('{"type":"private","view":"900')
    await expect.poll(() => compact.binary.some((tick) => tick.includes('900\ufffd'))).toBe(true)
    compact.socket.send(pack([1, 0, ATTACK]))
    await expect.poll(() => compact.binary.find((frame) => frame.includes('path'))).toBeDefined()
    expect(unpack(compact.binary.find((frame) => frame.includes('path')))[0][1].result.cry).toBe('\ufffd')

    const textOf = async (method, body) => {
      const headers = { authorization: `Bearer ${API_KEY}` }
      return (await fetch(`${fleet.urlOf(0)}/v1/battles/${battle}`, { method, headers, body })).text()
    }
    const refused = await textOf('PUT', JSON.stringify({ ...flatRaid(), [HALF]: 1 }))
    for (const text of [json.text.join(), barred.text.join(), await textOf('GET'), refused]) {
      expect(text).toContain('\ufffd')
      expect(text).not.toContain('\\ud83d')
    }
  })

  test('gets a well-formed replay and webhook', async ({ expect }) => {
    const battle = await fleet.create({ ...flatRaid(), rules: 'abrupt' })
    const socket = await fleet.join(battle, 'a')
    await socket.act(1)
    expect((await socket.next('ended')).outcome.reason).toBe('\ufffd')
    const replay = async () => (await fetch(`${fleet.urlOf(0)}/v1/replay?battle=${battle}`)).json()
    await expect.poll(replay).toMatchObject({ outcome: { reason: '\ufffd' } })
    const { definition, verdict } = await withShards(fleet.settings, (shards) =>
      readBattle(shards.of(battle), battle),
    )
    expect(JSON.parse(messageOf(definition, verdict).body).data.outcome.reason).toBe('\ufffd')
  })

  test('can tell an expired ticket from a forged one', async ({ expect }) => {
    const battle = await fleet.create()
    const reasonFor = async (secret) => {
      const socket = await fleet.knock(battle, 'a', {
        token: await signTicket(secret, { sub: 'a', battle }, -1000),
      })
      expect(await socket.refusal()).toEqual({ code: 'unauthorized', closeCode: 4401 })
      return socket.all('error')[0].reason
    }
    expect([await reasonFor(TOKEN_SECRET), await reasonFor('x'.repeat(32))]).toEqual(['expired', undefined])
  })

  test.for([{ blank: null }, { blank: '' }])(
    'may write $blank for whatever it does not set',
    async ({ blank }, { expect }) => {
      const config = { skills: { buff: {} } }
      const battle = await fleet.create(flatRaid(config))
      const claims = { name: blank, role: blank, stats: { attack: 7, hp: blank } }
      const socket = await fleet.join(battle, 'a', { session: blank, attempt: null, claims })
      expect(socket.joined.state.players[0].name).toBe('a')
      expect((await socket.act(1, { type: 'attack', target: blank })).result.damage).toBe(7)
      expect((await socket.act(2, { type: 'buff', target: blank })).result.target).toBe('a')

      const again = await fleet.join(battle, 'a', { session: blank, attempt: null, claims })
      expect(again.joined).toMatchObject({ resumed: false, lastSeq: 2 })

      const spectator = await fleet.connect(`/v1/watch?battle=${battle}`)
      spectator.send({ type: 'join', token: blank, session: blank, attempt: null })
      expect((await spectator.next('joined')).player).toBeNull()

      const offline = testBattle(raid, { config })
      offline.join('a')
      expect(offline.act('a', { type: 'buff', target: blank }).result.target).toBe('a')
    },
  )

  test('reaches rules that do not ask for that with its blanks kept', async ({ expect }) => {
    const socket = await fleet.join(await fleet.create({ ...flatRaid(), rules: 'careless' }), 'a')
    expect((await socket.act(1, { ...ATTACK, target: '' })).error.code).toBe('bad_action')
  })

  test.for(TRANSPORTS)(
    'gets five billion as an integer on %s, and a released client as before',
    async (transport, { expect }) => {
      const node = TRANSPORTS.indexOf(transport)
      const battle = await fleet.create(flatRaid({ hp: 6e9 }))
      const current = await listen(battle, 'a', ['lasthit.compact.v1', 'lasthit.compact.v2'], node)
      const released = await listen(battle, 'b', ['lasthit.compact.v1'], node)
      const player = await fleet.player(battle, 'c', { attack: 5e9, node })
      await player.act(ATTACK)
      // msgpackr, as 0.1.0 set it up, reads an int64 as a BigInt and a float64 as a number.
      const valuesOf = ({ binary }) => binary.map((tick) => unpack(tick)).flat(9)
      await expect.poll(() => valuesOf(current)).toContain(-5_000_000_000n)
      await expect.poll(() => valuesOf(released)).toContain(-5e9)
      await expect.poll(() => player.state.hp).toBe(1e9)
      expect([current.protocol, released.protocol]).toEqual(['lasthit.compact.v2', 'lasthit.compact.v1'])
    },
  )

  test('gets the ending, and no seat, as a stranger to an ended battle', async ({ expect }) => {
    const battle = await fleet.create({
      rules: 'guild-war',
      config: { hp: 1 },
      teams: ['a', 'b'].map((id) => ({ id, players: [id] })),
    })
    const winner = await fleet.join(battle, 'a')
    await winner.act(1)
    await winner.next('ended')
    const stranger = await fleet.join(battle, 'stranger')
    expect(stranger.joined).toMatchObject({ lastSeq: 0, resumed: false, player: 'stranger' })
    expect((await stranger.act(1)).error.code).toBe('battle_over')
    expect(stranger.messages.map(({ type }) => type).filter((type) => type !== 'heartbeat')).toEqual([
      'joined',
      'ended',
      'ack',
    ])
  })

  test.for(['raid', 'guild-war'])(
    'finds all that a %s and its feed send in the published schemas',
    async (rules, { expect }) => {
      const ajv = new Ajv({ strict: false })
      for (const name of [rules, 'server-messages', 'feed-messages'])
        ajv.addSchema((await fleet.api('GET', `/v1/schemas/${name}`)).body, name)
      const faultIn = (path, value) =>
        ajv.validate(`${rules}#/properties/${path}`, value) ? null : ajv.errorsText()
      const { config } = flatRaid({ hp: 200, skills: { buff: {} } })
      const own =
        rules === 'raid'
          ? { config: { ...config, phases: [{ name: 'Rage', hpPercent: 50 }] } }
          : { config, teams: ['a', 'b'].map((id) => ({ id, players: [id] })) }
      const battle = await fleet.create({ rules, ...own })
      const spectator = await fleet.connect(`/v1/watch?battle=${battle}`)
      spectator.send({ type: 'join' })
      await spectator.next('watching')
      const player = await fleet.player(battle, 'a', { attack: 200 })
      for (const type of ['buff', 'attack']) {
        expect(faultIn('action', { type })).toBeNull()
        expect(faultIn(`results/properties/${type}`, (await player.act({ type })).result)).toBeNull()
      }
      await Promise.all([player.ended, spectator.next('rewards')])
      expect([faultIn('view', player.state), faultIn('privateView', player.privateView)]).toEqual([
        null,
        null,
      ])
      expect(faultIn('view', { ...player.state, name: 1 })).not.toBeNull()
      const isKnown = (message) =>
        ajv.validate('server-messages', message) || ajv.validate('feed-messages', message)
      expect(spectator.messages.filter((message) => !isKnown(message))).toEqual([])
    },
  )
})
