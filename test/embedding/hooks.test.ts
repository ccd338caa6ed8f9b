import { describe, expect, it, onTestFinished } from 'vitest'
import { createServer } from '../../src/index.js'
import { flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

const COIN = { item: 'coin', amount: 1 }

async function start(options, nodes = 1) {
  const fleet = await startFleet({ nodes, options })
  onTestFinished(fleet.stop)
  return fleet
}

it("has verifyTicket's claims stand for the ticket, and checks them as a ticket's", async () => {
  const battle = uniqueId()
  const sessions = {
    good: { sub: 'ann', battle, name: 'Ann', stats: { attack: 7 } },
    elsewhere: { sub: 'ann', battle: 'another' },
    spectator: { sub: 'ann', battle, role: 'spectator' },
    malformed: { sub: 42, battle },
  }
  const verifyTicket = async (token) => {
    if (token === 'outage') throw new Error('the session store at secret-host is down')
    return sessions[token] ?? null
  }
  const fleet = await start({ verifyTicket, tokenSecret: undefined })
  await fleet.create(flatRaid(), { id: battle })

  const ann = await fleet.join(battle, 'x', { token: 'good' })
  expect(ann.joined.state.players).toMatchObject([{ id: 'ann', name: 'Ann' }])
  expect((await ann.act(1)).result.damage).toBe(7)
  for (const token of ['unknown', 'elsewhere', 'spectator', 'malformed', await fleet.ticket('ann')]) {
    const socket = await fleet.knock(battle, 'x', { token })
    expect(await socket.refusal(), token).toEqual({ code: 'unauthorized', closeCode: 4401 })
  }
  const unlucky = await fleet.knock(battle, 'x', { token: 'outage' })
  expect(await unlucky.refusal()).toEqual({ code: 'internal', closeCode: 4500 })
  expect(JSON.stringify(unlucky.messages)).not.toContain('secret-host')
})

it('keeps battles and players where shardOf says, and refuses a node with another', async () => {
  // Of two shards, the first has the even buckets.
  const fleet = await start({ shardOf: (id) => (id.startsWith('eu:') ? 1 : id === 'lost' ? 4096 : 0) })
  const battle = await fleet.create(flatRaid({ hp: 600, rewards: { participation: [COIN] } }), {
    id: uniqueId('eu:'),
  })
  const ids = ['us:1', 'us:2', 'us:3', 'eu:1', 'eu:2', 'eu:3']
  const sockets = await Promise.all(ids.map((id) => fleet.join(battle, id)))
  await Promise.all(sockets.map((socket) => socket.act(1).then(() => socket.next('granted'))))

  const rows = (await fleet.ledgerOf(battle)).map(({ shard, player }) => `${shard} ${player}`)
  expect(rows.sort()).toEqual(['0 us:1', '0 us:2', '0 us:3', '1 eu:1', '1 eu:2', '1 eu:3'])
  expect(await fleet.everywhere('SELECT id FROM lasthit_battles')).toEqual([{ shard: 1, id: battle }])
  expect((await fleet.api('PUT', '/v1/battles/lost', flatRaid())).body.error.code).toBe('bad_id')
  await expect(createServer({ ...fleet.settings, shardOf: undefined })).rejects.toMatchObject({
    code: 'shard_mismatch',
  })
  expect(await fleet.breaches()).toEqual([])
})

describe('onGrant', () => {
  const store = ({ player, items }, transaction) =>
    transaction.query('INSERT INTO box VALUES (?, ?)', [player, items[0].item])
  const boxOf = async (fleet) =>
    (await fleet.everywhere('SELECT player FROM box')).map(({ player }) => player).sort()
  const complaints = (fleet) => JSON.stringify(fleet.logs.filter(({ msg }) => msg.includes('stays pending')))

  /** Two players of one shard, so that they share a transaction, fell a boss that pays both. */
  async function payTwo(fleet) {
    const battle = await fleet.create(flatRaid({ hp: 200, rewards: { participation: [COIN] } }))
    const [ann, bob] = await Promise.all(['ann', 'bob'].map((id) => fleet.join(battle, id)))
    await Promise.all([ann.act(1), bob.act(1)])
    return { battle, ann, bob }
  }

  it("takes back its own writes and the player's grant when it throws, and holds up nobody else", async () => {
    let broken = true
    const onGrant = async (posting, transaction) => {
      await store(posting, transaction)
      if (broken && posting.player === 'ann') throw new Error('the box is full')
    }
    const fleet = await start({ onGrant, shardOf: () => 0 })
    await fleet.everywhere('CREATE TABLE box (player VARCHAR(20), item VARCHAR(20))')
    const { ann, bob } = await payTwo(fleet)
    await bob.next('granted')
    await expect.poll(() => complaints(fleet)).toContain('the box is full')
    expect([await boxOf(fleet), await fleet.inventory('ann'), ann.all('granted')]).toEqual([['bob'], [], []])

    broken = false
    await ann.next('granted')
    expect([await boxOf(fleet), await fleet.inventory('ann')]).toEqual([['ann', 'bob'], [COIN]])
    expect(await fleet.breaches()).toEqual([])
  })

  it('does not have a duplicate in its own table taken for a grant already paid', async () => {
    const fleet = await start({ onGrant: store, shardOf: () => 0 })
    await fleet.everywhere('CREATE TABLE box (player VARCHAR(20) PRIMARY KEY, item VARCHAR(20))')
    await fleet.sql(0, "INSERT INTO box VALUES ('ann', 'old')")
    const { ann, bob } = await payTwo(fleet)
    await bob.next('granted')
    await expect.poll(() => complaints(fleet)).toContain('Duplicate entry')
    expect([await fleet.inventory('ann'), ann.all('granted')]).toEqual([[], []])

    await fleet.sql(0, "DELETE FROM box WHERE item = 'old'")
    await ann.next('granted')
    expect([await boxOf(fleet), await fleet.inventory('ann')]).toEqual([['ann', 'bob'], [COIN]])
  })

  it('writes once when the reply to its COMMIT is lost', async () => {
    const postings = []
    let lost: Promise<void>
    const onGrant = async (posting, transaction) => {
      postings.push(posting)
      await store(posting, transaction)
      lost ??= proxy.dropReplyTo(/COMMIT$/)
    }
    const fleet = await start({ onGrant, shardOf: () => 0 }, 0)
    const [first, second] = fleet.settings.mysqlUrls
    const proxy = await startProxy(first)
    onTestFinished(() => fleet.stop().finally(proxy.stop))
    await fleet.addNode({ mysqlUrls: [proxy.url, second] })
    // With no key, so that nothing but the grant's transaction could prevent a second row.
    await fleet.everywhere('CREATE TABLE box (player VARCHAR(20), item VARCHAR(20))')
    const battle = await fleet.create(flatRaid({ hp: 100 }))
    const ann = await fleet.join(battle, 'ann')
    await ann.act(1)
    await ann.next('granted')
    await lost

    expect(postings).toEqual([
      { player: 'ann', source: { kind: 'battle', id: battle }, items: [{ ...GEM, reason: 'winner' }] },
    ])
    expect([await boxOf(fleet), await fleet.inventory('ann')]).toEqual([['ann'], [GEM]])
    expect(await fleet.breaches()).toEqual([])
  })
})
