import { expect, test } from 'vitest'
import { audit } from '../../src/index.js'
import { KeyHolders } from '../../src/ops/staff/key-holders.js'
import { revokeKey } from '../../src/ops/staff/keys.js'
import { withoutNode } from '../ops/support.js'
import { dump, isBehind, load, recovered, setUp, until, untilOpen } from '../recover/support.js'
import { bell, idOn, parkedBattle } from '../support/desk.js'
import { flatRaid, GEM } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { hire, logOf } from './support.js'

const statesOf = async (fleet) => (await fleet.api('GET', '/v1/health')).body.shards.map(({ state }) => state)

test('without shard 0 staff keys fail, while the API key, health and maintenance go on', async (context) => {
  const direct = await freshStores()
  const proxy = await startProxy(direct.mysqlUrls[0])
  context.onTestFinished(proxy.stop)
  const stores = { ...direct, mysqlUrls: [proxy.url, direct.mysqlUrls[1]] }
  const fleet = await setUp(context, { stores, options: { rules: [bell] } })
  const [{ call }, player] = [await hire(fleet, 'operator'), idOn(fleet, 1)]
  await parkedBattle(fleet, { id: idOn(fleet, 1) })

  proxy.refuse()
  expect((await call('POST', `/v1/players/${player}/grants`, { items: [GEM] })).code).toBe('unavailable')
  expect(await fleet.inventory(player)).toEqual([])
  expect((await fleet.api('GET', '/v1/health')).body).toMatchObject({
    nodes: null,
    shards: [{ state: 'down', parked: null }, { parked: 1 }],
  })
  await fleet.api('POST', '/v1/maintenance/pause', { reason: 'shard 0 is down' })
  const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 1) })
  expect((await fleet.battle(battle)).clock.paused).toBe(true)
  const maintenance = async () => (await fleet.api('GET', '/v1/maintenance')).body
  expect(await maintenance()).toMatchObject({ active: true, unavailableShards: [{ shard: 0 }] })

  await proxy.resume()
  await until(async () => (await call('GET', '/v1/whoami')).status === 200)
  expect(await maintenance()).toMatchObject({ active: true, partial: true, unavailableShards: [] })
  expect((await audit(fleet.settings)).notes.join()).toContain('the shards differ about maintenance')
})

test('a restore brings back no revoked key, and forgets no maintenance', async (context) => {
  const fleet = await setUp(context)
  const { name, call, revoke } = await hire(fleet, 'admin')
  expect((await recovered(fleet, { apply: false })).said).toEqual([expect.stringMatching(`^Note: .*${name}`)])
  const backup = await dump(fleet.settings.mysqlUrls[0])
  await revoke()
  await fleet.api('POST', '/v1/maintenance/pause', { reason: 'a restore', message: 'Back soon.' })

  await load(fleet.settings.mysqlUrls[0], backup)
  await until(() => isBehind(fleet, 0))
  expect((await call('GET', '/v1/whoami')).code).toBe('unavailable')
  expect((await statesOf(fleet))[0]).toBe('behind')

  const { losses } = await recovered(fleet)
  expect(losses.find(({ kind }) => kind === 'staff-keys').what).toContain(name)
  await untilOpen(fleet)
  expect((await call('GET', '/v1/whoami')).code).toBe('unauthorized')
  expect(await logOf(fleet, { actor: 'lasthit recover' })).toMatchObject([{ details: { revoked: [name] } }])
  const { body } = await fleet.api('GET', '/v1/maintenance')
  expect(body).toMatchObject({ active: true, partial: false, message: 'Back soon.' })
  expect(await fleet.breaches()).toEqual([])
})

test('a shard that loses a revocation is noticed, even on a connection that stays open', async (context) => {
  const fleet = await setUp(context)
  const { name, key } = await hire(fleet, 'admin')
  await withoutNode(fleet, async ({ all: [shard] }) => {
    const holders = new KeyHolders(shard, fleet.settings)
    const { beat } = await fleet.tables.pulse(0)
    await revokeKey(shard, name, 'a test')
    expect(await holders.find(key)).toMatchObject({ revoked: true })
    await fleet.tables.setPulse(0, `beat = ${beat}`)
    await expect.poll(() => holders.find(key).catch(({ message }) => message)).toContain('went back in time')
  })
})
