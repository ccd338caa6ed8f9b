import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { metricOf, startFight } from '../fleet/fight.js'
import { API_KEY, ATTACK, type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { feignLoad, OVERLOADED } from '../support/load.js'
import { type NodeProcess, spawnNode } from '../support/node-process.js'
import { TRANSPORTS } from '../support/transports.js'
import { startHaproxy } from './haproxy.js'

vi.mock('../../src/runtime/load-meter.js', () => ({ meterLoad: vi.fn(() => () => {}) }))

/** Unlike `fetch`, this sends the path as it is written. */
async function get({ url }, path, headers = {}) {
  const [response] = await once(request(url, { path, headers, agent: false }).end(), 'response')
  return { status: response.statusCode, body: await text(response) }
}

describe.each(TRANSPORTS)('HAProxy in front of two nodes on %s', (transport) => {
  let fleet: Fleet
  let nodes: NodeProcess[]
  let balancer: Awaited<ReturnType<typeof startHaproxy>>

  beforeEach(async () => {
    fleet = await startFleet({ nodes: 0, options: { transport, drainMs: 10_000 } })
    nodes = await Promise.all([spawnNode(fleet.settings), spawnNode(fleet.settings)])
    balancer = await startHaproxy(nodes)
  })

  afterEach(async () => {
    await fleet.stop()
    await Promise.all([balancer?.stop(), ...nodes.map((node) => node.kill())])
  })

  const sockets = () => Promise.all(nodes.map((node) => metricOf(node, 'sockets')))

  async function fightAndItsNode() {
    const fight = await startFight(fleet, Array(4).fill(balancer), { node: balancer.staff })
    await fight.goesOn()
    const index = (await sockets()).indexOf(4)
    expect(index).not.toBe(-1)
    return { fight, index }
  }

  it('sends all of a battle’s sockets to one node, however its ID is spelled, and uses both nodes', async () => {
    const used = new Set()
    for (let count = 0; count < 12; count++) {
      const id = await fleet.create(flatRaid(), { id: `竜 & boss;${count}`, node: balancer.staff })
      const before = await sockets()
      await fleet.join(id, uniqueId('p'), { node: balancer })
      await fleet.player(id, uniqueId('p'), { node: balancer })
      const spectator = await fleet.connect(
        `/v1/watch?${new URLSearchParams({ x: '1', battle: id })}`,
        balancer,
      )
      spectator.send({ type: 'join', token: await fleet.ticket('fan', { role: 'spectator' }) })
      await spectator.next('joined')
      const added = (await sockets()).map((now, index) => now - before[index])
      expect(added.toSorted()).toEqual([0, 3])
      used.add(added.indexOf(3))
    }
    expect(used.size).toBe(2)
  })

  it('serves the dashboard, and /metrics under no spelling', async () => {
    for (const path of ['/', '/dashboard.js', '/dashboard.css', '/icon.svg', '/healthz']) {
      expect([path, (await get(balancer, path)).status]).toEqual([path, 200])
    }
    expect((await get(nodes[0], '/metrics')).body).toContain('# TYPE lasthit_')
    const spellings = ['/metrics', '/metrics?a.js', '/%6detrics', '/./metrics']
    const climbs = ['/v1/../metrics', '/v1/%2E%2e/metrics', '/v1/.%2e/metrics', '/v1/..\\metrics']
    for (const port of [balancer, balancer.staff]) {
      for (const path of [...spellings, ...climbs, `${port.url}/metrics`])
        expect((await get(port, path)).body, path).toContain('load balancer')
    }
    expect((await get(balancer, '/', { host: 'localhost/metrics?' })).body).not.toContain('# TYPE')
  })

  it('keeps the console and every route of the API off the players’ port, and passes them to staff', async () => {
    const key = { authorization: `Bearer ${API_KEY}` }
    const { paths } = JSON.parse((await get(balancer.staff, '/v1/schemas/openapi', key)).body)
    const routes = Object.keys(paths).map((path) => path.replace(/{\w+}/g, '1'))
    for (const path of [...routes, '/console', '/console/console.js']) {
      expect((await get(balancer, path, key)).body, path).toContain('load balancer')
      expect((await get(balancer.staff, path)).body, path).not.toContain('load balancer')
    }
    for (const path of ['/%63onsole', '//console', '/v1/play/../whoami', '/v1/replay/..\\whoami'])
      expect((await get(balancer, path, key)).body, path).toContain('load balancer')
    expect((await get(balancer, '/', { ...key, host: 'localhost/v1/whoami?' })).body).not.toContain('admin')
    for (const path of ['/v1/replay?battle=b', '/v1/chart?battle=b'])
      expect((await get(balancer, path)).status, path).toBe(401)
  })

  it('moves a fight off a node that drains, and loses no hit', async () => {
    const { fight, index } = await fightAndItsNode()
    // A node waits for its balancer only if it has been probed, and HAProxy's first probe may be yet to come.
    await get(nodes[index], '/readyz')
    const drained = nodes[index].drain()
    await expect.poll(balancer.log).toMatch(new RegExp(`node-${index + 1} is DOWN.*code: 503`))
    expect(await drained).toBe(0)
    await expect.poll(() => metricOf(nodes[1 - index], 'sockets')).toBe(4)
    await fight.goesOn()
    await fight.finish()
    expect(await fleet.breaches()).toEqual([])
  })

  it('moves a fight off a node that is killed, and fails no new request meanwhile', async () => {
    const { fight, index } = await fightAndItsNode()
    await nodes[index].kill()
    expect((await fleet.battle(fight.id, balancer.staff)).status).toBe('active')
    await expect.poll(() => metricOf(nodes[1 - index], 'sockets')).toBe(4)
    await fight.goesOn()
    await fight.finish()
    expect(await fleet.breaches()).toEqual([])
  })
})

it('HAProxy sends new battles past a full node, and lets players reconnect while all are full', async () => {
  const fleet = await startFleet({ nodes: 2 })
  const balancer = await startHaproxy(fleet.nodes)
  onTestFinished(async () => void (await Promise.all([fleet.stop(), balancer.stop()])))
  const running = await fleet.create()
  const ann = await fleet.player(running, 'ann', { node: 1, attack: 1 })
  await feignLoad(OVERLOADED, 6, async () => void (await ann.act(ATTACK)))
  await expect.poll(balancer.log).toContain('with-room/node-2 is DOWN')
  for (let count = 0; count < 12; count++)
    await fleet.join(await fleet.create(flatRaid(), { node: balancer.staff }), 'bob', { node: balancer })
  expect(await metricOf(fleet.nodes[0], 'sockets')).toBe(12)

  await fleet.nodes[0].close()
  await expect.poll(balancer.log).toContain('with-room/node-1 is DOWN')
  await fleet.player(running, 'cy', { node: balancer })
})
