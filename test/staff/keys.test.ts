import { afterAll, beforeAll, expect, test } from 'vitest'
import { MAX_BODY_BYTES } from '../../src/gateway/transports/transport.js'
import { signTicket } from '../../src/index.js'
import { STRANGER_BURST } from '../../src/ops/staff/staff-log.js'
import { until } from '../support/desk.js'
import { API_KEY, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { callerWith, hire, logOf } from './support.js'

const items = [GEM]
let fleet: Fleet
let duringGrant: (() => Promise<void>) | undefined

beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { onGrant: () => duringGrant?.() } })
})
afterAll(() => fleet.stop())

test('a key is shown once, stored hashed, and works on every node until it is revoked', async () => {
  const admin = await hire(fleet, 'admin')
  const request = { name: '夜勤/night-shift', role: 'operator' }
  const made = await admin.call('POST', '/v1/staff-keys', request)
  expect(made).toMatchObject({ status: 201, body: { ...request, createdBy: admin.name, revokedAt: null } })
  expect((await admin.call('POST', '/v1/staff-keys', request)).code).toBe('staff_key_exists')
  const whoami = (node) => callerWith(fleet, made.body.key)('GET', '/v1/whoami', undefined, { node })
  for (const node of [0, 1]) expect((await whoami(node)).body).toEqual({ ...request, staff: true })

  const revoke = () => admin.call('DELETE', `/v1/staff-keys/${encodeURIComponent(request.name)}`)
  const revoked = await revoke()
  expect(revoked.body.revokedBy).toBe(admin.name)
  for (const node of [0, 1]) expect((await whoami(node)).code).toBe('unauthorized')
  expect(await revoke()).toEqual(revoked)
  expect((await admin.call('DELETE', '/v1/staff-keys/nobody')).code).toBe('staff_key_not_found')

  expect((await admin.call('POST', '/v1/staff-keys', request)).status).toBe(201)
  expect((await whoami(0)).code).toBe('unauthorized')
  const { keys } = (await admin.call('GET', '/v1/staff-keys')).body
  expect(keys.filter(({ name }) => name === request.name)).toHaveLength(2)
  const stored = await Promise.all(
    ['keys', 'log'].map((table) => fleet.everywhere(`SELECT * FROM lasthit_staff_${table}`)),
  )
  expect(JSON.stringify([keys, stored, fleet.logs])).not.toContain(made.body.key.slice(-32))
})

test('a name can’t pass for another actor, or be one that no URL could revoke', async () => {
  for (const name of ['LASTHIT_API_KEY', 'lasthit recover', 'ann ', 'a\nb', 'a\u202eb', '..', ''])
    expect((await fleet.api('POST', '/v1/staff-keys', { name, role: 'support' })).status, name).toBe(400)
})

test('a staff key is no ticket, and signs none', async () => {
  const [{ key }, battle] = await Promise.all([hire(fleet, 'admin'), fleet.create()])
  for (const token of [key, await signTicket(key, { sub: 'ann', battle })]) {
    const socket = await fleet.knock(battle, 'ann', { token })
    expect((await socket.next('error')).code).toBe('unauthorized')
  }
})

test('a change needs a reason, from the header or the body, and is logged with what it gave', async () => {
  const [{ name, call }, player] = [await hire(fleet, 'operator'), uniqueId('アン')]
  const grant = (body, how) => call('POST', `/v1/players/${player}/grants`, { items, ...body }, how)
  expect((await grant({}, { reason: null })).code).toBe('reason_required')
  expect((await grant({ reason: ' ' }, { reason: '\n' })).code).toBe('reason_required')
  for (const header of ['100% sure', 'café', 'x'.repeat(501)])
    expect((await grant({}, { headers: { 'lasthit-reason': header } })).code).toBe('bad_request')
  expect(await fleet.inventory(player)).toEqual([])

  await grant({ reason: 'ticket 7' }, { reason: null })
  await grant({}, { reason: '補填 🎁\n100%' })
  await call('DELETE', '/v1/guilds/none', undefined, { reason: 'tidying' })
  const entries = await logOf(fleet, { actor: name })
  expect(entries.map(({ outcome, code, reason }) => [outcome, code, reason])).toEqual([
    ...Array(2).fill(['refused', 'reason_required', null]),
    ...Array(3).fill(['failed', 'bad_request', null]),
    ['done', null, 'ticket 7'],
    ['done', null, '補填 🎁\n100%'],
    ['failed', 'guild_not_found', 'tidying'],
  ])
  expect(entries[5]).toMatchObject({
    role: 'operator',
    path: `/v1/players/${player}/grants`,
    details: { grant: items },
  })
})

test('the API key needs no reason, and only its management of keys is logged', async () => {
  const [call, player] = [callerWith(fleet, API_KEY), uniqueId('p')]
  expect((await call('POST', `/v1/players/${player}/grants`, { items }, { reason: null })).status).toBe(200)
  await (await hire(fleet, 'support', player)).revoke()
  expect(await logOf(fleet, { text: player })).toMatchObject([
    { actor: 'LASTHIT_API_KEY', action: 'POST /v1/staff-keys', details: { name: player, role: 'support' } },
    { actor: 'LASTHIT_API_KEY', path: `/v1/staff-keys/${player}`, reason: null, outcome: 'done' },
  ])
})

test('the entry is committed before the change, so a node that dies in between leaves it', async () => {
  const { name, call } = await hire(fleet, 'operator')
  const seen = []
  duringGrant = async () => void seen.push(...(await logOf(fleet, { actor: name })))
  await call('POST', `/v1/players/${uniqueId('p')}/grants`, { items })
  duringGrant = undefined
  expect(seen[0]).toMatchObject({ outcome: 'unknown', reason: 'a test', details: { grant: items } })
})

test('a change whose entry can’t be stored is not made', async () => {
  const [{ call }, player] = [await hire(fleet, 'operator'), uniqueId('p')]
  await fleet.tables.damage('RENAME TABLE lasthit_staff_log TO log_aside')
  const { status } = await call('POST', `/v1/players/${player}/grants`, { items })
  await fleet.tables.damage('RENAME TABLE log_aside TO lasthit_staff_log')
  expect(status).toBeGreaterThanOrEqual(500)
  expect(await fleet.inventory(player)).toEqual([])
})

test('the log keeps no key that was pasted in the wrong place, and no name from a body', async () => {
  const { name, key, call } = await hire(fleet, 'admin')
  await call('DELETE', `/v1/staff-keys/${key}`, undefined, { reason: `${key} and ${API_KEY} leaked` })
  await call('POST', '/v1/players/ann/grants', { items }, { headers: { 'idempotency-key': key } })
  await call('PUT', `/v1/guilds/${uniqueId('g')}`, { name: 'Ann Smith’s guild' })
  await call('PUT', `/v1/battles/${uniqueId()}`, flatRaid({ name: 'Ann Smith’s dragon' }))
  expect(await logOf(fleet, { actor: name })).toMatchObject([
    { path: '/v1/staff-keys/[key]', reason: '[key] and [key] leaked' },
    { details: { idempotencyKey: '[key]' } },
    { details: null },
    { details: null },
  ])
  expect(JSON.stringify(fleet.logs)).not.toContain(key)
})

test('a request that is too large, or has a path that is too long to keep whole, is logged too', async () => {
  const { name, call } = await hire(fleet, 'operator')
  expect((await call('POST', '/v1/players/ann/grants', 'x'.repeat(MAX_BODY_BYTES))).status).toBe(413)
  await call('DELETE', `/v1/guilds/${'x'.repeat(8000)}`)
  expect(await logOf(fleet, { actor: name })).toMatchObject([
    { path: '/v1/players/ann/grants', outcome: 'failed', code: 'too_large' },
    { path: '/v1/guilds/'.padEnd(1000, 'x'), code: 'bad_request' },
  ])
})

test('a flood of unknown keys adds few entries, none of its own text, and hides no revoked key', async () => {
  const [former, startedAt] = [await hire(fleet, 'operator'), Date.now()]
  await former.revoke()
  const knock = (call) => call('POST', '/v1/players/some-text/grants', { items }, { node: 1 })
  for (let count = 0; count < 3 * STRANGER_BURST; count++) await knock(callerWith(fleet, uniqueId()))
  await knock(former.call)

  const unknown = (await logOf(fleet, { outcome: 'refused' })).filter(({ actor }) => actor === null)
  expect(unknown[0]).toMatchObject({ path: '/v1/players/:id/grants', reason: null, code: 'unauthorized' })
  expect(unknown.length).toBeLessThanOrEqual(STRANGER_BURST + (Date.now() - startedAt) / 60_000)
  expect(await logOf(fleet, { actor: former.name })).toMatchObject([{ code: 'unauthorized' }])
})

test('the log is searched by text and time, paged, and exported with formulas as text', async () => {
  const { name, call } = await hire(fleet, 'operator', '=cmd|<b>')
  const reasons = ['=1+1', 'Éclair 50%', 'éclair 🎁', 'other 🐉']
  for (const reason of reasons) await call('DELETE', '/v1/guilds/none', undefined, { reason })
  const found = async (query) => (await logOf(fleet, { actor: name, ...query })).map(({ reason }) => reason)
  expect(await found({ text: 'ÉCLAIR' })).toEqual(reasons.slice(1, 3))
  expect(await found({ text: '%' })).toEqual(['Éclair 50%'])
  expect(await found({ text: '🐉' })).toEqual(['other 🐉'])
  const [{ at }] = await logOf(fleet, { actor: name })
  expect([await found({ from: at }), await found({ to: at })]).toEqual([reasons, []])

  const search = new URLSearchParams({ actor: name })
  const first = (await call('GET', `/v1/staff-log?${search}&limit=3`)).body
  const second = (await call('GET', `/v1/staff-log?${search}&limit=3&cursor=${first.next}`)).body
  expect([...first.entries, ...second.entries].map(({ reason }) => reason)).toEqual(reasons.toReversed())
  expect(second.next).toBeNull()

  const lines = (await call('GET', `/v1/staff-log.csv?${search}`)).body.trim().split('\r\n')
  expect(lines).toHaveLength(5)
  expect(lines[4]).toMatch(/,'=cmd\|<b>,operator,.*,'=1\+1,failed,/)

  const copies = Array(600).fill([1, 'prolific', 'DELETE /v1/guilds/:id', '/v1/guilds/none', 'done'])
  await fleet.sql(0, 'INSERT INTO lasthit_staff_log (logged_at, actor, action, path, outcome) VALUES ?', [
    copies,
  ])
  expect((await call('GET', '/v1/staff-log.csv?actor=prolific')).body.match(/prolific/g)).toHaveLength(600)
})

test('the audit finds a role that was raised behind the log’s back', async () => {
  const { name, revoke } = await hire(fleet, 'support')
  await fleet.tables.damage("UPDATE lasthit_staff_keys SET role = 'admin' WHERE name = ?", [name])
  expect(await fleet.breaches()).toEqual([expect.stringContaining(`staff key "${name}" has the role admin`)])
  await revoke()
  expect(await fleet.breaches()).toEqual([])
})

test('health lists the nodes, and marks those that have gone silent', async () => {
  const health = async () => (await fleet.api('GET', '/v1/health')).body
  const { node, nodes, shards, redis } = await health()
  expect(nodes).toHaveLength(2)
  expect(nodes).toContainEqual(expect.objectContaining({ node, pid: process.pid }))
  expect([shards.map(({ parked }) => parked), redis]).toEqual([[0, 0], { state: 'up' }])
  await until(async () => (await health()).nodes.every(({ state }) => state === 'live'))
  await until(async () => {
    await fleet.tables.ageNodes(60_000)
    return (await health()).nodes.every(({ state }) => state === 'silent')
  })
})
