import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer as createHttpServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Webhook } from 'standardwebhooks'
import { describe, expect, test } from 'vitest'
import { freePort } from '../../src/cli/stack/free-port.js'
import { eventSchema } from '../../src/features/webhooks/event.js'
import { backOffMs } from '../../src/features/webhooks/jobs.js'
import { createServer } from '../../src/index.js'
import { idOn, metric, paidInFull, startBreakableFleet, until } from '../support/desk.js'
import { API_KEY, flatRaid, GEM, TOKEN_SECRET } from '../support/fleet.js'

const webhookSecret = `whsec_${randomBytes(32).toString('base64')}`

/** A fleet, and a receiver on loopback that is down until `listen`. */
async function setUp(onTestFinished, { nodes = 1, options = {} } = {}) {
  const port = await freePort()
  const receiver = {
    heard: [],
    answer: (response) => response.writeHead(204).end(),
    listen: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  }
  const server = createHttpServer(async (request, response) => {
    const body = await text(request)
    const event = new Webhook(webhookSecret).verify(body, request.headers)
    receiver.heard.push({
      path: request.url,
      id: request.headers['webhook-id'],
      headers: request.headers,
      body,
      event,
      at: Date.now(),
    })
    receiver.answer(response)
  })
  const webhookUrl = `http://127.0.0.1:${port}/hook`
  const fleet = await startBreakableFleet({ nodes, options: { webhookUrl, webhookSecret, ...options } })
  onTestFinished(async () => {
    server.close().closeAllConnections()
    await fleet.stop()
  })
  const kill = async (id = undefined) => {
    const battle = await fleet.create(flatRaid(), { id })
    await (await fleet.join(battle, 'a', { attack: 1000 })).act(1)
    await paidInFull(fleet, battle)
    return battle
  }
  const accepted = (id) => fleet.tables.untilNoJobs(['deadline', 'webhook'], id)
  return { fleet, receiver, kill, accepted }
}

describe.concurrent('a webhook', () => {
  test('is signed with the old secret and the new one while they rotate', async ({ onTestFinished }) => {
    const [next, other] = [1, 2].map(() => `whsec_${randomBytes(32).toString('base64')}`)
    const options = { webhookSecret: `${next}, ${webhookSecret}` }
    const { receiver, kill, accepted } = await setUp(onTestFinished, { options })
    await receiver.listen()
    await accepted(await kill())
    const [{ body, headers, event }] = receiver.heard
    expect(new Webhook(next).verify(body, headers)).toEqual(event)
    expect(() => new Webhook(other).verify(body, headers)).toThrow(/signature/)
  })

  test('reaches a receiver that was down for a while, for every outcome, after the closing node is gone', async ({
    onTestFinished,
  }) => {
    const { fleet, receiver, kill, accepted } = await setUp(onTestFinished, { nodes: 3 })
    const killed = await Promise.all([kill(idOn(fleet, 0)), kill(idOn(fleet, 1)), kill('ボス\r\n.1')])
    const [timedOut, cancelled] = [await fleet.create(flatRaid({ durationMs: 1 })), await fleet.create()]
    await fleet.api('POST', `/v1/battles/${cancelled}/cancel`, { reason: 'a test' })
    const battles = [...killed, timedOut, cancelled]
    for (const id of battles)
      await until(async () => (await fleet.tables.jobs(['webhook'], id))[0]?.attempts > 1)
    await until(async () => (await metric(fleet, 'lasthit_oldest_unsent_webhook_seconds{shard="0"}', 1)) > 0)
    expect(fleet.logs).toContainEqual(expect.objectContaining({ battle: cancelled, reason: 'ECONNREFUSED' }))
    await fleet.nodes[0].close()

    await receiver.listen()
    await fleet.tables.retryNow('webhook')
    await Promise.all(battles.map(accepted))
    const events = receiver.heard.map(({ event }) => eventSchema.parse(event).data)
    expect([...new Set(events.map((data) => data.battle))].sort()).toEqual(battles.toSorted())
    expect(new Set(receiver.heard.map(({ id }) => id)).size).toBe(battles.length)
    const of = (id) => events.find((data) => data.battle === id)
    expect([of(timedOut).outcome.reason, of(cancelled).outcome.reason]).toEqual(['timeout', 'cancelled'])
    expect(of(killed[2])).toMatchObject({
      outcome: { reason: 'killed', winner: 'a' },
      awards: [{ player: 'a', contribution: 1000, rank: 1, grants: [{ ...GEM, tier: 'winner' }] }],
    })
  })

  test('is sent once by one of several nodes when all goes well', async ({ onTestFinished }) => {
    const { fleet, receiver, kill, accepted } = await setUp(onTestFinished, { nodes: 3 })
    // Slow enough for every node to look while a try is under way.
    receiver.answer = (response) => setTimeout(() => response.end(), 700)
    await receiver.listen()
    const battles = await Promise.all(Array.from({ length: 10 }, () => kill()))
    await Promise.all(battles.map(accepted))
    expect(receiver.heard.map(({ event }) => event.data.battle).sort()).toEqual(battles.sort())
    const series = 'lasthit_webhook_tries_total{result="accepted"}'
    const counts = await Promise.all([0, 1, 2].map((node) => metric(fleet, series, node)))
    expect(counts[0] + counts[1] + counts[2]).toBe(10)
  })

  test('is sent again, unchanged and ever later, after a redirect and after silence', async ({
    onTestFinished,
  }) => {
    const { fleet, receiver, kill, accepted } = await setUp(onTestFinished, {
      options: { webhookTimeoutMs: 1000 },
    })
    const answers = [(response) => response.writeHead(307, { location: '/elsewhere' }).end(), () => {}]
    receiver.answer = (response) => (answers.shift() ?? (() => response.end()))(response)
    await receiver.listen()
    await accepted(await kill())
    const [first, second, third] = receiver.heard
    for (const { path, id, body } of receiver.heard)
      expect([path, id, body]).toEqual(['/hook', first.id, first.body])
    expect(second.at - first.at).toBeGreaterThanOrEqual(750)
    expect(third.at - second.at).toBeGreaterThanOrEqual(1500)
    const reasons = fleet.logs.filter(({ msg }) => msg === 'webhook not accepted').map((line) => line.reason)
    expect(reasons.slice(0, 2)).toEqual(['status 307', 'no answer in 1000 ms'])
  })

  test('does not wait for another whose call hangs', async ({ onTestFinished }) => {
    const { fleet, receiver, kill, accepted } = await setUp(onTestFinished, {
      options: { webhookTimeoutMs: 60_000 },
    })
    const hanging = []
    receiver.answer = (response) => (receiver.heard.length === 1 ? hanging.push(response) : response.end())
    await receiver.listen()
    const first = await kill(idOn(fleet, 0))
    await until(() => hanging.length === 1)
    await accepted(await kill(idOn(fleet, 0)))
    expect(await fleet.tables.jobs(['webhook'])).toMatchObject([
      { owner_id: first, attempts: 1, failed_at: null },
    ])
    hanging[0].end()
    await accepted(first)
    expect(receiver.heard).toHaveLength(2)
  })

  test.for([
    ['seconds', () => '20', 20_000],
    ['a date', () => new Date(Date.now() + 21_000).toUTCString(), 20_000],
    ['seconds, up to an hour', () => '1000000', 3_600_000],
  ] as const)(
    'waits as long as a receiver asks in %s',
    async ([, retryAfter, waitMs], { onTestFinished }) => {
      const { fleet, receiver, kill } = await setUp(onTestFinished)
      receiver.answer = (response) => response.writeHead(429, { 'retry-after': retryAfter() }).end()
      await receiver.listen()
      await kill()
      const job = await until(async () => (await fleet.tables.jobs(['webhook'])).find((one) => one.failed_at))
      expect(job.last_error).toBe('status 429')
      expect(job.run_at - receiver.heard[0].at).toBeGreaterThanOrEqual(waitMs)
      expect(job.run_at - job.failed_at).toBeLessThanOrEqual(waitMs + 1000)
    },
  )

  test('waits for the barrier that makes its outcome durable', async ({ onTestFinished }) => {
    const { fleet, receiver, kill, accepted } = await setUp(onTestFinished)
    await receiver.listen()
    const battle = await kill(idOn(fleet, 1))
    await accepted(battle)
    const held = fleet.proxy.hold('lasthit_barrier')
    await fleet.tables.queueJob(battle, 'webhook')
    const { release } = await held
    expect(receiver.heard).toHaveLength(1)
    release()
    await accepted(battle)
    expect(receiver.heard).toHaveLength(2)
  })
})

test('the back-off stops growing at ten minutes', () => {
  for (const failures of [11, 5000]) {
    expect(backOffMs(failures)).toBeGreaterThanOrEqual(450_000)
    expect(backOffMs(failures)).toBeLessThanOrEqual(600_000)
  }
})

test.for([
  [{}, /LASTHIT_WEBHOOK_SECRET: is not set/],
  [{ webhookSecret: randomBytes(32).toString('base64') }, /LASTHIT_WEBHOOK_SECRET: must be whsec_/],
  [{ webhookSecret: `whsec_${'!'.repeat(44)}` }, /must be whsec_/],
  [{ webhookSecret: 'whsec_c2hvcnQ=' }, /24 to 64 bytes/],
  [{ webhookSecret: `${webhookSecret} whsec_c2hvcnQ=` }, /24 to 64 bytes/],
  [{ webhookSecret, webhookUrl: 'http://me:pw@127.0.0.1/' }, /LASTHIT_WEBHOOK_URL: must hold no user/],
])('a node with a faulty webhook setting does not start (%#)', async ([fault, message]) => {
  const stores = {
    redisUrl: process.env.TEST_REDIS_URL,
    mysqlUrls: [`${process.env.TEST_MYSQL_URL}`.replace(/(\/\/[^/]+).*/, '$1/none')],
  }
  const settings = { ...stores, apiKey: API_KEY, tokenSecret: TOKEN_SECRET, webhookUrl: 'http://127.0.0.1/' }
  await expect(createServer({ ...settings, ...fault })).rejects.toThrow(message)
})
