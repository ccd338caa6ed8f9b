import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { createServer, LasthitError } from '../../src/index.js'
import { bell, idOn, rowOf, until } from '../support/desk.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { answerTo, COSTS, ELIXIR, itemsOf, movesOf, order, paidRaid, playerWith } from './support.js'

const tollBell = {
  ...bell,
  name: 'toll-bell',
  costs: () => ({ host: COSTS.host, join: COSTS.join, actions: { jam: COSTS.elixir } }),
}
const ENERGY = { host: [{ item: 'energy', amount: 50 }], join: [{ item: 'energy', amount: 10 }] }

/** A studio that keeps energy in a table of its own. */
async function onGrant({ player, items }, transaction) {
  if (player === 'broken') throw new Error('a bug of the studio’s')
  if (player === 'wordy') throw new LasthitError('insufficient_balance', 'z'.repeat(5000))
  for (const { amount } of items.filter(({ item }) => item === 'energy')) {
    const query = 'UPDATE energy SET points = points + ? WHERE player_id = ? AND points + ? >= 0'
    const [{ affectedRows }] = await transaction.query(query, [amount, player, amount])
    if (affectedRows === 0) throw new LasthitError('insufficient_balance', 'Too tired.')
  }
}

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { rules: [tollBell], onGrant, externalItems: ['energy'] } })
  await fleet.everywhere('CREATE TABLE energy (player_id VARBINARY(128) PRIMARY KEY, points INT)')
})
afterAll(() => fleet.stop())

const put = (id, request, node = 0) => fleet.api('PUT', `/v1/battles/${id}`, request, { node })
const untilHas = (player, item, amount) => until(async () => (await itemsOf(fleet, player))[item] === amount)
const knock = async (battle, player, node = 0) => answerTo(await fleet.knock(battle, player, { node }))

describe.concurrent('costs', () => {
  test('a raid keeps what its host, its fighters and an elixir cost, and returns an idler’s entry', async () => {
    const host = await playerWith(fleet, { stamina: 60, bp: 3 })
    const [ann, idler] = [await playerWith(fleet, { bp: 3, elixir: 2 }), await playerWith(fleet, { bp: 3 })]
    const id = await fleet.create(paidRaid({ host, config: { hp: 200 } }))
    await Promise.all([fleet.join(id, host), fleet.join(id, idler, { node: 1 }), fleet.join(id, ann)])
    const socket = await fleet.join(id, ann, { node: 1 })
    await socket.act(1)
    expect((await socket.act(2, ELIXIR)).result).toMatchObject({ restored: 1000 })
    expect(await itemsOf(fleet, idler)).toEqual({})
    await socket.act(3)
    await fleet.tables.untilSettled(id)

    expect(await itemsOf(fleet, host)).toEqual({ stamina: 10, bp: 3 })
    expect(await movesOf(fleet, ann)).toEqual(['cost -3 bp join', 'cost -1 elixir elixir'])
    expect(await movesOf(fleet, idler)).toEqual(['cost -3 bp join', 'refund 3 bp unused'])
    const explain = async (player) =>
      (await fleet.api('GET', `/v1/players/${player}/explain`)).body.battles[0]
    expect((await explain(ann)).evidence.payment.costs).toMatchObject([
      { for: 'join', item: 'bp', amount: 3, status: 'used' },
      { for: 'elixir', item: 'elixir', amount: 1, status: 'used' },
    ])
    expect((await explain(idler)).findings).toContainEqual({
      code: 'refund',
      text: expect.stringMatching(/^Cost: 3 "bp" \(join\)\. It came back at .* \(unused\)\.$/),
    })
  })

  test('whoever can’t pay gets no battle, no seat and no action, and a resend gets the first answer', async () => {
    const [poor, id] = [await playerWith(fleet, { stamina: 49, bp: 2 }), uniqueId()]
    expect(await put(id, paidRaid({ host: poor }))).toMatchObject({
      status: 409,
      body: { error: { code: 'insufficient_balance' } },
    })
    expect((await fleet.api('GET', `/v1/battles/${id}`)).status).toBe(404)
    await fleet.create(paidRaid(), { id })
    expect(await (await fleet.knock(id, poor)).refusal()).toEqual({
      code: 'insufficient_balance',
      closeCode: 4403,
    })

    await playerWith(fleet, { bp: 1 }, poor)
    const socket = await fleet.join(id, poor)
    await socket.act(1)
    expect((await socket.act(2, ELIXIR)).error).toMatchObject({ code: 'insufficient_balance' })
    await playerWith(fleet, { elixir: 1 }, poor)
    const again = await fleet.join(id, poor, { node: 1 })
    expect((await again.act(2, ELIXIR)).error).toMatchObject({ code: 'insufficient_balance' })
    expect((await again.act(3, ELIXIR)).result).toBeDefined()
    expect((await again.act(3, ELIXIR)).result).toBeDefined()
    expect(await movesOf(fleet, poor)).toEqual(['cost -3 bp join', 'cost -1 elixir elixir'])
  })

  test('a player who could pay again is not charged for coming back', async () => {
    const [ann, id] = [await playerWith(fleet, { bp: 6 }), await fleet.create(paidRaid())]
    await fleet.join(id, ann)
    await fleet.join(id, ann)
    expect(await movesOf(fleet, ann)).toEqual(['cost -3 bp join'])
  })

  test('a refused elixir is back in time for the next, and actions keep their order behind it', async () => {
    const ann = await playerWith(fleet, { bp: 3, elixir: 1 })
    const socket = await fleet.join(await fleet.create(paidRaid()), ann)
    const actions = [ELIXIR, undefined, ELIXIR, undefined]
    const acks = await Promise.all(actions.map((action, at) => socket.act(at + 1, action)))
    expect(acks.map(({ error }) => error?.code)).toEqual(['bad_target', undefined, undefined, undefined])
    expect(await itemsOf(fleet, ann)).toEqual({})
  })

  test('one elixir gives one revive in five raids', async () => {
    const ann = await playerWith(fleet, { bp: 15, elixir: 1 })
    const sockets = await Promise.all(
      [0, 1, 0, 1, 0].map(async (node) => fleet.join(await fleet.create(paidRaid()), ann, { node })),
    )
    await Promise.all(sockets.map((socket) => socket.act(1)))
    const acks = await Promise.all(sockets.map((socket) => socket.act(2, ELIXIR)))
    expect(acks.flatMap(({ error }) => error?.code ?? [])).toEqual(Array(4).fill('insufficient_balance'))
  })

  test.each([50, 500])(
    'the same creation, sent many times at once by a host with %i, costs once',
    async (stamina) => {
      const [host, id] = [await playerWith(fleet, { stamina, bp: 1 }), uniqueId()]
      const replies = await Promise.all([0, 1, 0, 1].map((node) => put(id, paidRaid({ host }), node)))
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201])
      expect((await itemsOf(fleet, host)).stamina ?? 0).toBe(stamina - 50)
    },
  )

  test('those who race for the last seats and lose have their entry back, and a cancel returns the rest', async () => {
    const host = await playerWith(fleet, { stamina: 50 })
    const players = await Promise.all(Array.from({ length: 8 }, () => playerWith(fleet, { bp: 3 })))
    const id = await fleet.create(paidRaid({ host, config: { maxPlayers: 4 } }))
    const answers = await Promise.all(players.map((player, at) => knock(id, player, at % 2)))
    expect(answers.toSorted()).toEqual([...Array(5).fill('battle_full'), ...Array(3).fill('joined')])
    for (const [at, player] of players.entries())
      if (answers[at] !== 'joined') await untilHas(player, 'bp', 3)
    await (await fleet.join(id, host)).act(1)

    await order(fleet, id, 'cancel')
    await fleet.tables.untilSettled(id)
    for (const player of players) expect(await itemsOf(fleet, player)).toEqual({ bp: 3 })
    expect(await movesOf(fleet, host)).toEqual(['cost -50 stamina host', 'refund 50 stamina cancelled'])
    for (const entry of [2, 3]) {
      const { body } = await fleet.api('PUT', `/v1/players/${host}/ledger/${entry}/reversal`, {
        reason: 'no',
      })
      expect(body.error.code).toBe('not_reversible')
    }
  })

  test('a parked battle keeps its holds and seats, and a void returns them all', async () => {
    const host = await playerWith(fleet, { stamina: 50 }, idOn(fleet, 0, 'p'))
    const ann = await playerWith(fleet, { bp: 3, elixir: 1 }, idOn(fleet, 1, 'p"'))
    const seatLimit = { group: 'bell', max: 1 }
    const id = await fleet.create({ rules: 'toll-bell', host, seatLimit })
    await (await fleet.join(id, ann)).act(1, 'jam')
    await until(async () => (await rowOf(fleet, id)).status === 'parked')
    expect(await itemsOf(fleet, ann)).toEqual({})
    expect(await knock(await fleet.create(paidRaid({ costs: {}, seatLimit })), ann)).toBe('too_many_battles')
    expect((await order(fleet, id, 'void')).status).toBe(200)
    await untilHas(host, 'stamina', 50)
    await fleet.tables.untilSettled(id)
    expect(await itemsOf(fleet, ann)).toEqual({ bp: 3, elixir: 1 })
  })

  test('a studio takes and returns an item in its own table, and can refuse it', async () => {
    const host = uniqueId('p')
    const energy = (query) => fleet.sql(fleet.shardOf(host), query, [host])
    const points = async () => (await energy('SELECT points FROM energy WHERE player_id = ?'))[0].points
    await energy('INSERT INTO energy VALUES (?, 55)')
    const id = await fleet.create(paidRaid({ host, costs: ENERGY }))
    expect([await points(), await itemsOf(fleet, host)]).toEqual([5, {}])
    expect((await put(uniqueId(), paidRaid({ host, costs: ENERGY }))).body.error).toEqual({
      code: 'insufficient_balance',
      message: 'Too tired.',
    })
    expect(await knock(await fleet.create(paidRaid({ costs: ENERGY })), host)).toBe('insufficient_balance')
    await order(fleet, id, 'cancel')
    await fleet.tables.untilSettled(id)
    expect(await points()).toBe(55)
    await expect(createServer({ ...fleet.settings, onGrant: undefined })).rejects.toThrow('would be free')
  })

  test('a player is told when a studio’s hook fails, and the log takes only the start of a long refusal', async () => {
    const id = await fleet.create(paidRaid({ costs: ENERGY }))
    expect(await knock(id, 'broken')).toBe('internal')
    expect((await (await fleet.knock(id, 'wordy')).next('error')).message).toBe('z'.repeat(300))
  })
})

describe.concurrent('seats', () => {
  const limited = (max, more = {}) => paidRaid({ costs: {}, seatLimit: { group: 'raid', max }, ...more })

  test('a kick frees a seat, which a node that has not heard of it gives out too', async () => {
    const id = await fleet.create(paidRaid({ costs: {}, config: { maxPlayers: 1 } }))
    await fleet.join(id, 'ann')
    expect(await knock(id, 'bob', 1)).toBe('battle_full')
    await order(fleet, id, 'kick', { player: 'ann' })
    expect([await knock(id, 'bob', 1), await knock(id, 'ann'), await knock(id, 'cat')]).toEqual([
      'joined',
      'kicked',
      'battle_full',
    ])
  })

  test('a list counts neither the host’s seat as free nor a kicked player’s as taken', async () => {
    const tag = uniqueId('tag')
    const id = await fleet.create(
      paidRaid({ costs: {}, host: 'cat', tags: [tag], config: { maxPlayers: 3 } }),
    )
    await Promise.all([fleet.join(id, 'ann'), fleet.join(id, 'bob')])
    await order(fleet, id, 'kick', { player: 'ann' })
    expect((await fleet.api('GET', `/v1/battles?tag=${tag}`)).body.battles).toMatchObject([{ freeSeats: 1 }])
  })

  test('the seat limit holds when one player joins many battles at once, on two nodes', async () => {
    const ann = uniqueId('p')
    const ids = await Promise.all(Array.from({ length: 8 }, () => fleet.create(limited(3))))
    const answers = await Promise.all(ids.map((id, at) => knock(id, ann, at % 2)))
    expect(answers.toSorted()).toEqual([...Array(3).fill('joined'), ...Array(5).fill('too_many_battles')])
    expect(await knock(ids[answers.indexOf('joined')], ann)).toBe('joined')
    expect(await knock(await fleet.create(limited(1, { seatLimit: { group: 'other', max: 1 } })), ann)).toBe(
      'joined',
    )
  })

  test('an ending makes room even on a node that has not heard of it', async () => {
    const ann = uniqueId('p')
    const id = await fleet.create(limited(1, { host: ann }))
    await fleet.battle(id)
    await fleet.tables.writeLog(id, [[1, [['order', 'k', 0, { kind: 'cancel', reason: 'a test' }]]]])
    expect((await put(uniqueId(), limited(1, { host: ann }))).status).toBe(201)
    await fleet.tables.untilSettled(id)
  })

  test('hosting counts toward the seat limit, and an ending or a kick makes room at once', async () => {
    const ann = uniqueId('p')
    const [first, second] = [await fleet.create(limited(1, { host: ann })), await fleet.create(limited(1))]
    expect((await put(uniqueId(), limited(1, { host: ann }))).body.error.code).toBe('too_many_battles')
    expect([await knock(first, ann), await knock(second, ann)]).toEqual(['joined', 'too_many_battles'])
    await order(fleet, first, 'cancel')
    expect(await knock(second, ann, 1)).toBe('joined')
    await order(fleet, second, 'kick', { player: ann })
    expect((await put(uniqueId(), limited(1, { host: ann }), 1)).status).toBe(201)
  })
})

describe('the audit', () => {
  test('finds all of that in order', async () => expect(await fleet.breaches()).toEqual([]))

  test('finds a hold that is wrongly settled, unsettled, missing or without its battle', async () => {
    const ann = await playerWith(fleet, { bp: 3 })
    const id = await fleet.create(paidRaid({ config: { hp: 100 } }))
    await (await fleet.join(id, ann)).act(1)
    await fleet.tables.untilSettled(id)
    const after = async (change) => {
      await fleet.tables.damage(`UPDATE lasthit_holds SET ${change} WHERE player_id = ?`, [ann])
      return (await fleet.breaches()).join('\n')
    }
    const returned = await after(`status = 'returned'`)
    for (const breach of ['was used, and is returned', 'ledger rows do not agree'])
      expect(returned).toContain(breach)
    expect(await after(`status = 'open'`)).toMatch(/^shard .* has settled without those of player "p-\w+"$/)
    const settling = `INSERT INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at) VALUES (?, 'settle', '', '', ?, ?)`
    await fleet.sql(fleet.shardOf(id), settling, [id, Date.now(), Date.now() + 3_600_000])
    expect(await fleet.breaches()).toEqual([])
    const moved = await after(`battle_id = 'nowhere'`)
    for (const breach of [
      'was used, and is missing',
      'is missing, and its ledger',
      '"nowhere", which does not exist',
    ])
      expect(moved).toContain(breach)
    const free = await fleet.create(paidRaid())
    expect(await after(`battle_id = '${free}', status = 'used'`)).toContain('used 0 of them, not 1')
  })
})
