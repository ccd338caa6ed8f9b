import Ajv from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { z } from 'zod'
import { openApiDocument } from '../../src/api/openapi.js'
import { SCHEMA_NAMES } from '../../src/api/schema-routes.js'
import { readBattle } from '../../src/battle/battle-rows.js'
import { messageOf } from '../../src/features/webhooks/event.js'
import { withShards } from '../../src/offline.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso } from '../events/support.js'
import { playRaid } from '../ledger/calls.js'
import { catalogFiles, csvOf, uploadOf, win } from '../planners/support.js'
import { callerWith } from '../staff/support.js'
import { bell, paidInFull, parkedBattle } from '../support/desk.js'
import { API_KEY, ATTACK, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'

let fleet: Fleet
const documents = {}

function validatorOf(schemas) {
  const ajv = addFormats(new Ajv({ strict: false }))
  for (const [name, schema] of Object.entries(schemas)) ajv.addSchema(schema, name)
  return (ref, value) => (ajv.validate(ref, value) ? null : ajv.errorsText())
}
let faultIn: ReturnType<typeof validatorOf>

beforeAll(async () => {
  fleet = await startFleet({ options: { rules: [bell] } })
  for (const name of SCHEMA_NAMES) documents[name] = (await fleet.api('GET', `/v1/schemas/${name}`)).body
  faultIn = validatorOf(documents)
})
afterAll(() => fleet.stop())

const refOf = ({ content }) => `openapi${content['application/json'].schema.$ref}`

const checked = new Set()

/** Makes a request, and checks both it and its reply against the document. Returns the status. */
async function call(method, template, ids, body = undefined, query = '') {
  const operation = documents.openapi.paths[template][method.toLowerCase()]
  if (body) expect(faultIn(refOf(operation.requestBody), body)).toBeNull()
  const values = [ids].flat()
  const path = template.replace(/{\w+}/g, () => values.shift()) + query
  const reply = await fleet.api(method, path, body, { headers: { 'idempotency-key': uniqueId() } })
  const described = operation.responses[reply.status < 300 ? reply.status : 'default']
  expect(faultIn(refOf(described), reply.body), `${method} ${template}`).toBeNull()
  if (reply.status < 300) checked.add(operation.operationId)
  return reply.status
}

async function callPlayerOperations() {
  const [items, player] = [[GEM], uniqueId('p')]
  await call('PUT', '/v1/guilds/{id}', 'g', { name: 'Guild' })
  await call('PUT', '/v1/guilds/{id}/members/{player}', ['g', player])
  await playRaid(fleet, 'cup', { [player]: 5 })
  for (const [kind, id] of Object.entries({ players: player, guilds: 'g' })) {
    const board = `/v1/events/{event}/rankings/${kind}`
    await expect.poll(() => call('GET', `${board}/{id}`, ['cup', id])).toBe(200)
    await call('GET', board, 'cup')
  }
  await call('POST', '/v1/players/{id}/grants', player, { items })
  await call('POST', '/v1/players/{id}/exchanges', player, { spend: items, grant: items, reason: 'a draw' })
  await call('POST', '/v1/players/{id}/spends', player, { items })
  await call('PUT', '/v1/players/{id}/ledger/{entry}/reversal', [player, 1], { reason: 'a test' })
  for (const path of ['ledger', 'guild']) await call('GET', `/v1/players/{id}/${path}`, player)
  await call('GET', '/v1/guilds/{id}', 'g')
  await call('DELETE', '/v1/guilds/{id}/members/{player}', ['g', player])
  await call('DELETE', '/v1/guilds/{id}', 'g')
  await call('POST', '/v1/players/{id}/erasure', player, { reason: 'a test' })
  await call('GET', '/v1/players/{id}/erasure', player)
}

async function callEventOperations() {
  const [path, ruling] = ['/v1/events/{event}', { player: 'a', reason: 'a test' }]
  const league = { rounds: [iso(Date.now())], battle: FLAT_WAR }
  await call('PUT', path, 'season', { closesAt: iso(Date.now() + HOUR_MS), league })
  await call('PUT', '/v1/guilds/{id}', 'h', {})
  for (const method of ['PUT', 'DELETE']) await call(method, `${path}/guilds/{guild}`, ['season', 'h'])
  for (const action of ['disqualify', 'restore']) await call('POST', `${path}/${action}`, 'season', ruling)
  await expect.poll(() => call('GET', `${path}/rounds/{round}`, ['season', 1])).toBe(200)
  for (const more of ['', '/table', '/disqualifications']) await call('GET', `${path}${more}`, 'season')
  await call('GET', '/v1/guilds', [])
  await call('GET', '/v1/events', [])
  for (const file of ['/table.csv', '/rankings/players.csv', '/rankings/guilds.csv']) {
    const { operationId, responses } = documents.openapi.paths[`${path}${file}`].get
    expect(responses[200].content).toHaveProperty('text/csv')
    expect((await eventOn(fleet, 'season').csv(file))[0]).toMatch(/^rank,/)
    checked.add(operationId)
  }
}

async function callPlannerOperations() {
  const catalog = '/v1/catalog/revisions'
  for (const amount of [1000, 1]) {
    const upload = { files: catalogFiles(`prize,gem,${amount}`) }
    await call('POST', '/v1/catalog/preview', [], upload)
    const { from, digest } = (await fleet.api('POST', '/v1/catalog/preview', upload)).body
    await call('POST', catalog, [], { ...upload, from, digest })
    await win(fleet, uniqueId('p'))
  }
  await call('GET', `${catalog}/{revision}/correction-preview`, 1, undefined, '?right=2')
  await call('PUT', `${catalog}/{revision}/corrections/{number}`, [1, 1], { right: 2, reason: 'a test' })
  for (const path of ['', '/{revision}', '/{revision}/corrections/{number}'])
    await call('GET', catalog + path, [1, 1])
  for (const path of ['correction-preview.csv', 'corrections/{number}/differences.csv']) {
    expect(await csvOf(fleet, `${catalog}/1/${path.replace('{number}', '1')}?right=2`)).toMatch(/^player,/)
    checked.add(documents.openapi.paths[`${catalog}/{revision}/${path}`].get.operationId)
  }
  const [batch, file] = ['/v1/compensations/{batch}', uploadOf('gifts.csv', 'player,item,amount\nann,gem,1')]
  await call('POST', `${batch}/preview`, 'sorry', { file })
  const { digest } = (await fleet.api('POST', '/v1/compensations/sorry/preview', { file })).body
  await call('POST', `${batch}/runs`, 'sorry', { file, digest })
  await call('GET', `${batch}/runs/{digest}`, ['sorry', digest])
  for (const path of ['compensations', 'corrections']) await call('GET', `/v1/${path}`, [])
}

async function callStaffOperations() {
  await call('POST', '/v1/staff-keys', [], { name: 'mika', role: 'support' })
  await call('DELETE', '/v1/staff-keys/{name}', 'mika')
  for (const path of ['whoami', 'staff-keys', 'staff-log', 'health', 'maintenance'])
    await call('GET', `/v1/${path}`, [])
  expect((await callerWith(fleet, API_KEY)('GET', '/v1/staff-log.csv')).body).toMatch(/^entry,/)
  checked.add(documents.openapi.paths['/v1/staff-log.csv'].get.operationId)
}

test('real requests, replies, errors and webhooks of every operation fit the OpenAPI document', async () => {
  const [id, reason] = [uniqueId(), 'a test']
  expect(await call('PUT', '/v1/battles/{id}', id, flatRaid())).toBe(201)
  const [winner] = await Promise.all([fleet.join(id, 'a', { attack: 1000 }), fleet.join(id, 'b')])
  const statuses = [
    await call('PUT', '/v1/battles/{id}', id, flatRaid()),
    await call('PUT', '/v1/battles/{id}/tags', id, { tags: ['public'] }),
    await call('POST', '/v1/battles/{id}/extend', id, { reason, byMs: 1 }),
    await call('POST', '/v1/battles/{id}/kick', id, { reason, player: 'b' }),
    await call('POST', '/v1/battles/{id}/pause', id, { reason }),
    await call('GET', '/v1/jobs'),
    await call('POST', '/v1/maintenance/pause', '', { reason }),
    await call('POST', '/v1/maintenance/resume', '', { reason }),
    await call('POST', '/v1/battles/{id}/resume', id, { reason }),
    await call('POST', '/v1/battles/{id}/cancel', await fleet.create(), { reason }),
    await call('POST', '/v1/battles/{id}/void', await parkedBattle(fleet), { reason }),
  ]
  await winner.act(1)
  await paidInFull(fleet, id)
  for (const path of ['', '/{id}', '/{id}/replay']) statuses.push(await call('GET', `/v1/battles${path}`, id))
  for (const path of ['inventory', 'explain', 'battles'])
    statuses.push(await call('GET', `/v1/players/{id}/${path}`, 'a'))
  expect(new Set(statuses)).toEqual(new Set([200]))
  expect(await call('GET', '/v1/battles/{id}', 'none')).toBe(404)
  await call('GET', '/v1/battles/{id}/overview', id)
  await call('GET', '/v1/players/{id}', 'a')
  await call('GET', '/v1/search', [], undefined, '?text=a')
  await callPlayerOperations()
  await callEventOperations()
  await callPlannerOperations()
  await callStaffOperations()
  for (const path of ['catalog', 'jobs', ...Object.keys(documents).map((name) => `schemas/${name}`)])
    await call('GET', `/v1/${path}`, [])
  const operations = Object.values(documents.openapi.paths).flatMap(Object.values)
  expect(operations.map(({ operationId }) => operationId).filter((id) => !checked.has(id))).toEqual([])

  const { definition, verdict } = await withShards(fleet.settings, (shards) => readBattle(shards.of(id), id))
  const { requestBody } = documents.openapi.webhooks['battle.ended'].post
  expect(faultIn(refOf(requestBody), JSON.parse(messageOf(definition, verdict).body))).toBeNull()
})

test('the document refuses what the node refuses', async () => {
  const { requestBody } = documents.openapi.paths['/v1/battles/{id}/extend'].post
  for (const body of [{ byMs: 1 }, { reason: 'r', byMs: 0 }, { reason: 'r', byMs: 1, more: 1 }]) {
    expect(faultIn(refOf(requestBody), body)).not.toBeNull()
    expect((await fleet.api('POST', '/v1/battles/none/extend', body)).status).toBe(400)
  }
})

test('every operation has its own ID, and declares the parameters in its path', () => {
  const ids = []
  for (const [path, operations] of Object.entries(documents.openapi.paths)) {
    for (const { operationId, parameters } of Object.values(operations)) {
      ids.push(operationId)
      const declared = parameters
        .filter((one) => one.in === 'path' && one.required)
        .map(({ name }) => `{${name}}`)
      expect(declared.sort(), path).toEqual((path.match(/{\w+}/g) ?? []).sort())
    }
  }
  expect(ids).toContain('getPlayersByIdExplain')
  expect(new Set(ids).size).toBe(ids.length)
})

test('every integer has 64 bits, for code generators', () => {
  const formats = new Set()
  JSON.stringify(documents.openapi, (_, value) => {
    if (value?.type === 'integer') formats.add(value.format)
    return value
  })
  expect([...formats]).toEqual(['int64'])
})

test('a recursive schema still resolves inside the document', () => {
  const route = { method: 'GET', path: '/v1/x', summary: '', reply: z.object({ value: z.json() }) }
  const check = validatorOf({ openapi: openApiDocument([route]) })
  expect(check('openapi#/components/schemas/getXReply', { value: [[{ a: 1 }]] })).toBeNull()
  expect(check('openapi#/components/schemas/getXReply', {})).not.toBeNull()
})

test('real socket messages fit the protocol’s JSON Schemas', async () => {
  const battle = await fleet.create()
  const sent = [
    { type: 'join', token: await fleet.ticket('a', { stats: { attack: 1000 } }), session: 's', attempt: 1 },
    { type: 'act', seq: 1, action: 'nonsense' },
    { type: 'act', seq: 2, action: ATTACK },
  ]
  const socket = await fleet.connect(`/v1/play?battle=${battle}`)
  socket.send(sent[0])
  await socket.next('joined')
  await fleet.api('POST', `/v1/battles/${battle}/extend`, { reason: 'a test', byMs: 1 })
  for (const message of sent.slice(1)) socket.send(message)
  await socket.next('granted')
  socket.send({ type: 'act', seq: 0 })
  await socket.closed

  for (const message of sent) expect(faultIn('client-messages', message)).toBeNull()
  for (const message of socket.messages) expect(faultIn('server-messages', message)).toBeNull()
  expect(socket.messages.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['joined', 'clock', 'ack', 'tick', 'ended', 'granted', 'error']),
  )
  expect(faultIn('client-messages', { type: 'act', seq: 0, action: ATTACK })).not.toBeNull()
  expect(faultIn('server-messages', { type: 'ended' })).not.toBeNull()
})
