// Data that release 0.1.0 stored, under today's code. The tests share one deployment, and run in order.
import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { audit } from '../../src/index.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'
import { freshStores } from '../support/stores.js'
import { mendedPinata } from './pinata.js'
import { startReceiver } from './receiver.js'

const CENTURY_MS = 100 * 365 * 24 * 60 * 60 * 1000
const pathTo = (name) => fileURLToPath(new URL(name, import.meta.url))
const facts = JSON.parse(await readFile(pathTo('stored/facts.json'), 'utf8'))
const { sequel } = facts

let fleet: Fleet
let receiver: Awaited<ReturnType<typeof startReceiver>>
const postings = []

beforeAll(async () => {
  const stores = await freshStores({ shards: 2 })
  for (const [shard, uri] of stores.mysqlUrls.entries()) {
    const connection = await createConnection({ uri, multipleStatements: true })
    const sql = await readFile(pathTo(`stored/shard-${shard}.sql`), 'utf8')
    await connection.query(sql).finally(() => connection.end())
  }
  receiver = await startReceiver()
  const onGrant = (posting) => void postings.push(posting)
  const options = { ...receiver.settings, onGrant, keepLogsMs: CENTURY_MS, actionsPerSecond: 1000 }
  // This migrates the shards.
  fleet = await startFleet({ nodes: 0, stores, options })
})

afterAll(async () => {
  await fleet?.stop()
  receiver?.stop()
})

const get = async (path) => (await fleet.api('GET', path)).body
const cli = (...args) => runCli([...args, '--config', pathTo('mended.config.js')], fleet.settings)
const seatsOf = (battle) => facts.seats.filter((seat) => seat.battle === battle && !seat.error)

/** Comes back as the client that the release last spoke to, and resends what it was answered. */
async function rejoin({ battle, player, session, attempt, acts }, node) {
  const socket = await fleet.join(battle, player, { node, session, attempt: attempt + 1 })
  expect(socket.joined, `${player} in ${battle}`).toMatchObject({
    resumed: true,
    lastSeq: acts.at(-1).ack.seq,
  })
  const acks = await Promise.all(acts.map(({ action, ack }) => socket.act(ack.seq, action)))
  expect(acks, `${player} in ${battle}`).toMatchObject(acts.map(({ ack }) => ack))
  return socket
}

async function expectResult(battle) {
  await expect.poll(() => receiver.heard[battle]?.event.data).toMatchObject(sequel.results[battle])
  expect(await fleet.battle(battle)).toMatchObject({
    status: 'ended',
    outcome: sequel.results[battle].outcome,
  })
}

/** Plays the hits that the release went on to play, through both nodes, up to each player's payout. */
async function playToPayout(battle) {
  const sockets = new Map()
  for (const seat of seatsOf(battle)) sockets.set(seat.player, await rejoin(seat, sockets.size % 2))
  for (const { player, seq, ...result } of sequel.hits[battle]) {
    expect(await sockets.get(player).act(seq)).toMatchObject({ result })
  }
  await expectResult(battle)
  for (const [player, socket] of sockets) {
    const { grants } = sequel.results[battle].awards.find((award) => award.player === player)
    const { items } = await socket.next('granted')
    expect(new Set(items.map(({ item }) => item))).toEqual(new Set(grants.map(({ item }) => item)))
  }
}

describe('before any node starts', () => {
  test('the audit finds only the work that was left undone', async () => {
    const { breaches } = await audit({ ...fleet.settings, rules: [mendedPinata] })
    expect(breaches.filter((breach) => !/"raid-(unpaid|unranked|overdue)"/.test(breach))).toEqual([])
  })

  test.each(['raid-killed', 'raid-compacted'])('lasthit replay folds %s as the release did', async (id) => {
    const { status, stdout, stderr } = await cli('replay', id, '--json')
    expect(status, stdout + stderr).toBe(0)
    expect(JSON.parse(stdout)).toMatchObject(facts.replays[id])
  })
})

describe('a node without the studio’s rules', () => {
  beforeAll(async () => {
    await fleet.addNode()
  })

  test('gives the release’s answers about battles, ledgers, guilds, rankings and the catalog', async () => {
    for (const [path, answer] of Object.entries(facts.answers)) {
      expect.soft(await get(path), path).toMatchObject(answer)
    }
  })

  test('finds the release’s battles by their rules, their event, their seats and their players', async () => {
    const idsAt = async (path) => (await get(path)).battles.map(({ id }) => id)
    expect(await idsAt('/v1/battles?rules=guild-war')).toEqual(
      expect.arrayContaining(['war-open', 'war-scheduled']),
    )
    expect(await idsAt('/v1/battles?event=autumn&status=ended')).toContain('raid-unsent')
    const joinable = await idsAt('/v1/battles?joinable=true&sort=hp')
    expect(joinable).toContain('raid-from-catalog')
    expect(joinable.filter((id) => /^war-|-killed$/.test(id))).toEqual([])
    expect(await idsAt('/v1/players/ivy/battles?status=ended')).toContain('raid-unsent')
    const [{ player }] = seatsOf('raid-open')
    expect(await idsAt(`/v1/players/${player}/battles?status=active`)).toContain('raid-open')
  })

  test('answers a repeated write as the release did', async () => {
    for (const { method, path, body, headers, answer } of facts.repeats) {
      expect.soft(await fleet.api(method, path, body, { headers }), path).toMatchObject(answer)
    }
  })

  test('pays the pending grant, and not the player who had been paid', async () => {
    const path = '/v1/players/owed/ledger'
    await expect.poll(() => get(path)).toMatchObject(sequel.answers[path])
    const paid = postings.filter(({ source }) => source.id === 'raid-unpaid')
    expect(paid.map(({ player }) => player)).toEqual(['owed'])
  })

  test('delivers the pending webhook with its first ID and body', async () => {
    await expect.poll(() => receiver.heard['raid-unsent']).toMatchObject(facts.webhook)
  })

  test('times out the battle whose deadline passed while no node ran', () => expectResult('raid-overdue'))
})

describe('with a second node that has the mended rules', () => {
  beforeAll(async () => {
    await fleet.addNode({ rules: [mendedPinata] })
  })

  test.each(['pinata-parked-in-timer', 'pinata-parked-in-rewards'])('%s goes on to its end', expectResult)

  test('every ended battle replays as it did', async () => {
    for (const [id, replay] of Object.entries(facts.replays)) {
      const { body } = await fleet.api('GET', `/v1/battles/${id}/replay`, undefined, { node: 1 })
      expect.soft(body, id).toMatchObject({ ...replay, difference: null })
    }
    expect(await get('/v1/battles/raid-pruned/replay')).toMatchObject({ error: { code: 'log_pruned' } })
  })

  test('a client of an ended battle gets its first answers, its outcome and its grant again', async () => {
    const ended = Object.keys(facts.replays).filter((id) => id !== 'pinata-voided')
    await Promise.all(
      ended.flatMap(seatsOf).map(async (seat) => {
        // An action that came after the end took no seq.
        const acts = seat.acts.filter(({ ack }) => ack.error?.code !== 'battle_over')
        const socket = await rejoin({ ...seat, acts }, 1)
        expect(await socket.next('ended')).toMatchObject(seat.ended)
        if (seat.granted) expect(await socket.next('granted')).toMatchObject(seat.granted)
      }),
    )
  })

  test('those who were turned away from an open battle still are', async () => {
    for (const { battle, player, how, refusal } of facts.refusedJoins) {
      expect(await (await fleet.knock(battle, player, how)).refusal(), player).toEqual(refusal)
    }
  })

  test('the end of maintenance starts the clocks where they stopped, and leaves an operator’s pause', async () => {
    const { body } = await fleet.api('POST', '/v1/maintenance/resume', { reason: 'upgraded' })
    expect(body).toMatchObject({ complete: true, changed: 4, stillPaused: ['raid-paused'] })
    for (const id of ['raid-open', 'war-open']) {
      const { clock } = facts.answers[`/v1/battles/${id}`]
      const now = (await fleet.battle(id)).clock
      expect(now).toMatchObject({ paused: false, deadlineMs: clock.deadlineMs })
      expect(now.timeMs).toBeGreaterThanOrEqual(clock.timeMs)
      expect(now.timeMs).toBeLessThan(clock.timeMs + 60_000)
    }
  })

  test('the raid that is past a checkpoint plays on to its payout', () => playToPayout('raid-open'))

  test('the guild war plays on to its payout', () => playToPayout('war-open'))

  test('the paused raid resumes, and plays on to its payout', async () => {
    const { body } = await fleet.api('POST', '/v1/battles/raid-paused/resume', { reason: 'support' })
    expect(body.clock).toMatchObject({ paused: false })
    await playToPayout('raid-paused')
  })

  test('the scheduled war keeps its lobby', async () => {
    const [seat] = seatsOf('war-scheduled')
    const socket = await rejoin(seat, 0)
    expect(await socket.act(2)).toMatchObject({ error: { code: 'not_started' } })
    expect(await fleet.battle('war-scheduled')).toMatchObject({ status: 'scheduled' })
  })

  test('the stored catalog makes the same boss', async () => {
    const { catalog, config } = facts.answers['/v1/battles/raid-from-catalog']
    expect(await fleet.battle(await fleet.create({ catalog: catalog.id }))).toMatchObject({ catalog, config })
  })

  test('ledgers and rankings end as under the release, with the unranked result counted once', async () => {
    for (const [path, answer] of Object.entries(sequel.answers)) {
      await expect.poll(() => get(path), { message: path }).toMatchObject(answer)
    }
  })

  test('no webhook that had been accepted is sent again', () => {
    expect(Object.keys(receiver.heard).sort()).toEqual([...Object.keys(sequel.results), 'raid-unsent'].sort())
  })

  test('lasthit audit is clean, and has checked every log', async () => {
    const { status, stdout, stderr } = await cli('audit')
    expect(status, stdout + stderr).toBe(0)
    expect(stdout).toContain('Audit clean')
    expect(stdout).not.toContain('not checked')
  })
})
