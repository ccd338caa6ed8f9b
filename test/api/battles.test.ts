import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { ATTACK, type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

describe.each(TRANSPORTS)('the HTTP API over %s', (transport) => {
  let fleet: Fleet
  beforeAll(async () => {
    fleet = await startFleet({ nodes: 2, options: { transport } })
  })
  afterAll(() => fleet.stop())
  const put = (id, body, node = 0) => fleet.api('PUT', `/v1/battles/${id}`, body, { node })

  test('lists battles of all shards page by page, newest first, and by status', async () => {
    const ids = []
    for (let n = 0; n < 7; n++) ids.push(await fleet.create(flatRaid(), { id: `listed-${n}` }))
    const later = await fleet.create({ ...flatRaid(), startsAt: '2099-01-01T00:00:00Z' }, { id: 'listed-7' })
    await (await fleet.player(ids[2], 'a', { attack: 1000 })).act(ATTACK)

    const seen = []
    for (let cursor = ''; cursor !== null; ) {
      const { body } = await fleet.api('GET', `/v1/battles?limit=3${cursor && `&cursor=${cursor}`}`)
      seen.push(body.battles.map(({ id }) => id))
      cursor = body.next
    }
    expect(seen.map((page) => page.length)).toEqual([3, 3, 2])
    expect(seen.flat()).toEqual([...ids, later].reverse())
    const withStatus = async (status) => (await fleet.api('GET', `/v1/battles?status=${status}`)).body.battles
    expect(await withStatus('scheduled')).toMatchObject([{ id: later, status: 'scheduled', hp: 1000 }])
    await expect
      .poll(() => withStatus('ended'))
      .toMatchObject([{ id: ids[2], hp: 0, players: 1, outcome: { winner: 'a' } }])
    expect(await withStatus('active,ended')).toHaveLength(7)
  })

  test('creating answers 201, then 200 for the same body in any key order, and 409 for another', async () => {
    const id = uniqueId()
    const created = await put(id, { rules: 'raid', config: { hp: 5, durationMs: 60_000 } })
    expect(created).toMatchObject({
      status: 201,
      body: { id, status: 'active', state: { hp: 5 }, outcome: null },
    })
    expect(JSON.stringify(created)).not.toContain('seed')
    expect((await put(id, { config: { durationMs: 60_000, hp: 5 }, rules: 'raid' }, 1)).status).toBe(200)
    expect(await put(id, flatRaid())).toMatchObject({
      status: 409,
      body: { error: { code: 'battle_exists' } },
    })
  })

  test('a node that missed a battle sees it once another has created it, and creation ran once', async () => {
    const id = uniqueId()
    // Often enough that every pooled connection has missed it.
    const look = () => Promise.all(Array.from({ length: 20 }, () => fleet.api('GET', `/v1/battles/${id}`)))
    expect(new Set((await look()).map(({ status }) => status))).toEqual(new Set([404]))
    const creations = await Promise.all(Array.from({ length: 10 }, () => put(id, flatRaid(), 1)))
    expect(creations.map(({ status }) => status).sort()).toEqual([...Array(9).fill(200), 201])
    expect(new Set((await look()).map(({ status }) => status))).toEqual(new Set([200]))
    expect((await put(id, flatRaid())).status).toBe(200)
    expect(fleet.logs.filter(({ msg, battle }) => msg === 'battle created' && battle === id)).toHaveLength(1)
  })

  test.each([
    ['broken JSON', '{"rules":', 'bad_json', /not JSON/],
    ['text that is not UTF-8', Uint8Array.from([0x22, 0x97, 0x45, 0x22]), 'bad_json', /UTF-8/],
    ['an unknown field', { ...flatRaid(), startAt: 'noon' }, 'bad_request', /startAt/],
    ['unknown rules', { rules: 'chess' }, 'unknown_rules', /chess.*raid/],
    ['a misspelt config field', flatRaid({ cooldown: 5 }), 'bad_config', /cooldown/],
    ['negative HP', flatRaid({ hp: -1 }), 'bad_config', /config\.hp/],
    ['HP past 2^53 - 1', '{"rules":"raid","config":{"hp":9007199254740993}}', 'bad_config', /config\.hp/],
    [
      'a fraction of a reward',
      flatRaid({ rewards: { winner: [{ item: 'gem', amount: 0.5 }] } }),
      'bad_config',
      /amount/,
    ],
    ['a time with no offset', { ...flatRaid(), startsAt: '2027-01-15T21:00:00' }, 'bad_request', /startsAt/],
    ['teams for a raid', { ...flatRaid(), teams: [{ id: 'red', players: ['a'] }] }, 'bad_teams', /0 teams/],
  ])('%s is refused with its cause, and leaves the ID free', async (_, body, code, cause) => {
    const id = uniqueId()
    expect(await put(id, body)).toEqual({
      status: 400,
      body: { error: { code, message: expect.stringMatching(cause) } },
    })
    expect((await put(id, flatRaid())).status).toBe(201)
  })

  test('an ID may have 128 bytes and no more', async () => {
    expect((await put(encodeURIComponent(`${'竜'.repeat(42)}ab`), flatRaid())).status).toBe(201)
    expect((await put(encodeURIComponent('竜'.repeat(43)), flatRaid())).body.error.message).toMatch(
      /128 bytes/,
    )
    expect((await put('%FF', flatRaid())).body.error.code).toBe('bad_request')
  })

  test('everything under /v1 needs the key, and the probes do not', async () => {
    for (const authorization of ['', 'Bearer wrong', 'Basic x']) {
      const { status, body } = await fleet.api('GET', '/v1/players/a/inventory', undefined, {
        headers: { authorization },
      })
      expect([status, body.error.code]).toEqual([401, 'unauthorized'])
    }
    for (const path of ['/healthz', '/readyz', '/metrics'])
      expect((await fetch(fleet.urlOf(0) + path)).status).toBe(200)
    expect(await fleet.api('GET', '/v1/nothing')).toMatchObject({
      status: 404,
      body: { error: { code: 'not_found' } },
    })
    expect(await fleet.inventory('nobody')).toEqual([])
  })
})
