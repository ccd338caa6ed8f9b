// The operations come from the node's OpenAPI document, so a new route is walked with no change here.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { API_KEY, type Fleet, startFleet } from '../support/fleet.js'
import { callerWith, hire, logOf } from './support.js'

const READ_ONLY = 'a-key-that-only-reads'
const ROLES = ['support', 'operator', 'admin']
const KEYS_AND_ERASURE = /staff-keys|erasure/

let fleet: Fleet
let operations: { action; method; path; role; isChange; body }[]

beforeAll(async () => {
  fleet = await startFleet({ options: { readOnlyApiKey: READ_ONLY } })
  const { paths } = (await fleet.api('GET', '/v1/schemas/openapi')).body
  operations = Object.entries(paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      action: `${method.toUpperCase()} ${template.replace(/{(\w+)}/g, ':$1')}`,
      method: method.toUpperCase(),
      path: template.replace(/{\w+}/g, '1'),
      role: operation['x-least-role'],
      isChange: operation.parameters.some(({ name }) => name === 'lasthit-reason'),
      body: operation.requestBody && {},
    })),
  )
})
afterAll(() => fleet.stop())

const actionsOf = (some) => some.map(({ action }) => action)
const above = (role) => operations.filter((one) => ROLES.indexOf(one.role) > ROLES.indexOf(role))

/** Calls each operation, and gives those that were answered with each status. */
async function walk(call, how = {}, some = operations) {
  const answers = []
  for (const { action, method, path, body } of some)
    answers.push({ action, status: (await call(method, path, body, how)).status })
  return (...statuses) => actionsOf(answers.filter(({ status }) => statuses.includes(status)))
}

test('support only reads, and only admin manages keys and erases', () => {
  expect(actionsOf(operations)).toContain('POST /v1/players/:id/grants')
  for (const { action, method, role, isChange } of operations) {
    const isAdmins = KEYS_AND_ERASURE.test(action)
    const allowed = isChange
      ? [isAdmins ? 'admin' : 'operator']
      : ['support', ...(method === 'POST' ? ['operator'] : []), ...(isAdmins ? ['admin'] : [])]
    expect(allowed, action).toContain(role)
    if (method !== 'POST') expect(isChange, action).toBe(method !== 'GET')
  }
})

test.each(ROLES)('%s gets into exactly its routes, and each change and refusal is logged', async (role) => {
  const { name, call } = await hire(fleet, role)
  const answered = await walk(call)
  expect(answered(403)).toEqual(actionsOf(above(role)))
  expect(answered(401, 500)).toEqual([])

  const entries = await logOf(fleet, { actor: name })
  expect(actionsOf(entries)).toEqual(
    actionsOf(operations.filter((one) => one.isChange || above(role).includes(one))),
  )
  expect(actionsOf(entries.filter(({ outcome }) => outcome === 'refused'))).toEqual(answered(403))
})

test('no route makes a change for staff who give no reason', async () => {
  const changes = operations.filter(({ isChange }) => isChange)
  const answered = await walk((await hire(fleet, 'admin')).call, { reason: null }, changes)
  expect(answered(400)).toEqual(actionsOf(changes))
})

test('the API key gets into every route, and the read-only key into those of support', async () => {
  expect((await walk(callerWith(fleet, API_KEY), { reason: null }))(401, 403, 500)).toEqual([])
  expect((await walk(callerWith(fleet, READ_ONLY)))(401, 403, 500)).toEqual(actionsOf(above('support')))
})

test('a revoked key, an unknown key and a player’s ticket get into no route', async () => {
  const former = await hire(fleet, 'admin')
  await former.revoke()
  for (const key of [former.key, `lasthit_staff_${'0'.repeat(64)}`, await fleet.ticket('ann')])
    expect((await walk(callerWith(fleet, key)))(401)).toEqual(actionsOf(operations))
})
