import { once } from 'node:events'
import { request } from 'node:http'
import { describe, it } from 'vitest'
import { freePort } from '../../src/cli/stack/free-port.js'
import { API_KEY, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'
import { TRANSPORTS } from '../support/transports.js'
import { metricOf, startFight, until } from './fight.js'

async function fleetOf(options, onTestFinished) {
  const fleet = await startFleet(options)
  onTestFinished(() => fleet.stop())
  return fleet
}

async function spawn(settings, onTestFinished) {
  const node = await spawnNode(settings)
  onTestFinished(node.kill)
  return node
}

describe.concurrent.each(TRANSPORTS)('a draining node on %s', (transport) => {
  it('goes unready, serves on while a load balancer notices, then sends clients away', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await fleetOf({ options: { transport, drainMs: 10_000 } }, onTestFinished)
    const id = await fleet.create()
    const socket = await fleet.join(id, 'ann')
    expect((await fleet.api('GET', '/readyz')).status).toBe(200)

    const closed = fleet.nodes[0].close()
    const [probe, ack] = await Promise.all([fetch(`${fleet.urlOf(0)}/readyz`), socket.act(1)])
    expect([probe.status, (await probe.json()).error.code]).toEqual([503, 'draining'])
    expect(probe.headers.get('connection')).toBe('close')
    expect(ack.result.damage).toBe(100)
    expect(await socket.refusal()).toEqual({ code: 'draining', closeCode: 4503 })
    await closed
    await expect(fetch(`${fleet.urlOf(0)}/healthz`)).rejects.toThrow()
  })

  it('answers the request that it has begun', async ({ expect, onTestFinished }) => {
    const fleet = await fleetOf({ options: { transport } }, onTestFinished)
    const headers = { authorization: `Bearer ${API_KEY}`, expect: '100-continue' }
    const put = request(`${fleet.urlOf(0)}/v1/battles/${uniqueId()}`, { method: 'PUT', headers })
    await once(put, 'continue')
    const closed = fleet.nodes[0].close()
    await until('the node to stop listening', () =>
      fetch(`${fleet.urlOf(0)}/healthz`).then(
        () => false,
        () => true,
      ),
    )
    const [response] = await once(put.end(JSON.stringify(flatRaid())), 'response')
    expect(response.resume().statusCode).toBe(201)
    await closed
  })
})

describe.concurrent('node processes', () => {
  it('are all replaced under load, and no action fails', async ({ expect, onTestFinished }) => {
    const fleet = await fleetOf({ nodes: 0 }, onTestFinished)
    const start = (port, index) =>
      spawn({ ...fleet.settings, port, transport: TRANSPORTS.at(index) }, onTestFinished)
    const nodes = await Promise.all([0, -1].map(async (index) => start(await freePort(), index)))
    const seats = Array.from({ length: 10 }, (_, index) => (index % 2 ? [...nodes] : nodes.toReversed()))
    const fight = await startFight(fleet, seats, { node: nodes[0] })
    for (const [index, node] of nodes.entries()) {
      await fight.goesOn()
      expect(await node.drain()).toBe(0)
      await start(new URL(node.url).port, -index)
    }
    await fight.goesOn()
    await fight.finish()
    expect(await fleet.breaches()).toEqual([])
  })

  it('exit by themselves on SIGTERM while every store hangs', async ({ expect, onTestFinished }) => {
    const fleet = await fleetOf({ nodes: 0 }, onTestFinished)
    const proxies = await Promise.all([fleet.settings.redisUrl, ...fleet.settings.mysqlUrls].map(startProxy))
    onTestFinished(() => Promise.all(proxies.map((proxy) => proxy.stop())))
    const [redisUrl, ...mysqlUrls] = proxies.map((proxy) => proxy.url)
    const node = await spawn({ ...fleet.settings, redisUrl, mysqlUrls }, onTestFinished)
    const socket = await fleet.join(await fleet.create(flatRaid(), { node }), 'ann', { node })
    for (const proxy of proxies) proxy.blackhole()
    socket.send({ type: 'act', seq: 1, action: { type: 'attack' } })
    await socket.next('waiting')
    const startedAt = performance.now()
    expect(await node.drain()).toBe(0)
    expect(performance.now() - startedAt).toBeLessThan(30_000)
    expect((await socket.refusal()).code).toBe('draining')
  })

  it.sequential.for(['drain', 'kill'])(
    'hand on all their players at a %s when full, and other battles go on',
    async (end, { expect, onTestFinished }) => {
      const fleet = await fleetOf({}, onTestFinished)
      const full = await spawn({ ...fleet.settings, connectionsPerNode: 60, drainMs: 4000 }, onTestFinished)
      const seats = Array(30).fill([full, 0])
      const crowds = await Promise.all([1, 2].map(() => startFight(fleet, seats, { restMs: 1000 })))
      const bystanders = await startFight(fleet, [0, 0])
      expect(await metricOf(full, 'sockets')).toBe(60)

      await Promise.all([full[end](), bystanders.goesOn()])
      await Promise.all(crowds.map((crowd) => crowd.goesOn()))
      expect(await metricOf(fleet.nodes[0], 'sockets')).toBe(62)
      await Promise.all([...crowds, bystanders].map((fight) => fight.finish()))
    },
  )
})

it.concurrent('a draining node sends its clients away in batches', async ({ expect, onTestFinished }) => {
  const fleet = await fleetOf({ options: { drainMs: 15_000, joinTimeoutMs: 60_000 } }, onTestFinished)
  const [node] = fleet.nodes
  const sockets = await Promise.all(Array.from({ length: 400 }, () => fleet.connect('/v1/play?battle=b')))
  const closed = node.close()
  await Promise.race(sockets.map((socket) => socket.closed))
  expect(sockets.filter((socket) => socket.all('error').length === 0).length).toBeGreaterThan(0)
  await closed
  for (const socket of sockets) expect((await socket.refusal()).code).toBe('draining')
})
