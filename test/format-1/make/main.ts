// Writes stored/. It runs inside a checkout of the release, and uses that checkout's build and test helpers.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cp, writeFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { startFleet } from '../../support/fleet.js'
import { runCli, spawnNode } from '../../support/node-process.js'
import { privateStores, scratchFolder } from '../../support/stores.js'
import { startReceiver } from '../receiver.js'
import { endedBattles, openBattles, runningBattle, unfinishedWork } from './battles.js'
import { GUILDS, guilds, ledgers } from './books.js'
import { dump } from './dump.js'
import { createRecorder, until } from './recorder.js'
import { playOn } from './sequel.js'

const RELEASE = 'e62c151e0cd270e43fb7edb931f81d31962726bc'
const DAY_MS = 24 * 60 * 60 * 1000
const PLAYERS = ['ann', 'bob', 'cat', 'dan', 'eve', 'fay', 'ivy', 'jon', 'kim']

const pathTo = (name) => fileURLToPath(new URL(name, import.meta.url))
const git = (...args) => execFileSync('git', args, { cwd: pathTo('.'), encoding: 'utf8' }).trim()
assert.equal(git('rev-parse', 'HEAD'), RELEASE, 'Run this in a checkout of the release: see ../README.md.')
assert.equal(git('status', '--porcelain', '--untracked-files=no'), '', 'The checkout has changes.')

const stores = await privateStores({ shards: 2 })
const receiver = await startReceiver()
const options = { ...receiver.settings, actionsPerSecond: 1000 }
const fleet = await startFleet({ nodes: 0, stores, options })
const studio = createRecorder(fleet)
const count = async (rows) => (await fleet.everywhere(`SELECT 1 FROM ${rows}`)).length

async function cli(...args) {
  const { status, stdout, stderr } = await runCli(args, fleet.settings)
  assert.equal(status, 0, stdout + stderr)
}

async function deploy(nodes, config = 'broken.config.js') {
  await Promise.all(fleet.nodes.splice(0).map((node) => node.close()))
  while (fleet.nodes.length < nodes) {
    const node = await spawnNode(fleet.settings, { args: ['--config', pathTo(config)] })
    fleet.nodes.push({ url: node.url, close: node.drain })
  }
}

async function publishCatalog() {
  const { dir } = await scratchFolder()
  await cp(pathTo('../../../catalog'), dir, { recursive: true })
  await cli('catalog', 'publish', dir, '--by', 'planner')
}

/** Fails the last write for the players' board and the first for the guilds'. */
async function obstructRanking() {
  const refuse = (row) =>
    `FOR EACH ROW IF ${row}.battle_id = 'raid-unranked' THEN SIGNAL SQLSTATE '45000'; END IF`
  await fleet.everywhere(`CREATE TRIGGER keep_note BEFORE DELETE ON lasthit_unranked ${refuse('OLD')}`)
  await fleet.everywhere(`CREATE TRIGGER no_credit BEFORE INSERT ON lasthit_guild_credits ${refuse('NEW')}`)
}

/** Backdates three outcomes, so that the release compacts two logs and deletes one. */
async function ageLogs() {
  const age = 'UPDATE lasthit_outcomes SET closed_at = closed_at - ? WHERE battle_id LIKE ?'
  await fleet.everywhere(age, [DAY_MS, '%-compacted'])
  await fleet.everywhere(age, [31 * DAY_MS, '%-pruned'])
  await until(async () => (await count('lasthit_outcomes WHERE compacted = 1 OR pruned = 2')) === 3)
}

async function readAnswers() {
  const { battles } = await studio.call('GET', '/v1/battles')
  const ids = battles.map(({ id }) => id).sort()
  const parked = battles.filter(({ status }) => status === 'parked').map(({ id }) => id)
  const settled = ids.filter((id) => !parked.includes(id))
  const answers = await studio.read([
    ...settled.map((id) => `/v1/battles/${id}`),
    '/v1/battles?status=parked',
    '/v1/battles?status=scheduled',
    ...PLAYERS.flatMap((id) => ['inventory', 'ledger', 'guild'].map((part) => `/v1/players/${id}/${part}`)),
    ...Object.keys(GUILDS).map((id) => `/v1/guilds/${id}`),
    '/v1/events/summer/rankings/players',
    '/v1/events/summer/rankings/guilds',
    '/v1/catalog',
  ])
  const replays = {}
  for (const { id, status } of battles) {
    if (status !== 'ended' || id === 'raid-pruned') continue
    replays[id] = await studio.call('GET', `/v1/battles/${id}/replay`)
  }
  return { answers, replays }
}

async function checkContents() {
  assert.equal(await count(`lasthit_checkpoints WHERE battle_id = 'raid-open'`), 1)
  assert(await count(`lasthit_segments WHERE battle_id = 'raid-open' AND body LIKE '{"hash"%'`))
  assert.equal(await count(`lasthit_battles WHERE id = 'raid-overdue' AND status = 'open'`), 1)
  assert.equal(await count(`lasthit_battles WHERE status = 'ended' AND sweep_at IS NOT NULL`), 1)
  assert.equal(await count(`lasthit_battles WHERE status = 'parked'`), 2)
  assert.equal(await count('lasthit_outcomes WHERE notify_at IS NOT NULL'), 1)
  assert.equal(await count('lasthit_unranked'), 4)
  assert.equal(await count(`lasthit_ledger WHERE player_id = 'eve' AND source_id = 'pinata-kicked'`), 2)
  assert.equal(await count('lasthit_nodes'), 0)
}

try {
  await publishCatalog()
  await obstructRanking()
  receiver.refusing.add('raid-unsent')
  await deploy(2)
  for (const step of [guilds, endedBattles, ledgers, unfinishedWork, openBattles]) await step(studio)
  await studio.create('raid-from-catalog', { catalog: 'kyubi' })
  await studio.call('POST', '/v1/maintenance/pause', {
    reason: 'upgrade',
    startsBefore: '2199-01-01T00:00:00Z',
  })
  await studio.write('PUT', '/v1/battles/raid-from-catalog', { catalog: 'kyubi' })
  await until(() => receiver.heard['raid-unsent'])
  const seats = studio.seats()
  studio.hangUp()
  await ageLogs()

  await deploy(1)
  const { answers, replays } = await readAnswers()
  await runningBattle(studio)
  await deploy(0)
  await checkContents()
  for (const [shard, url] of stores.mysqlUrls.entries()) {
    await writeFile(pathTo(`../stored/shard-${shard}.sql`), await dump(url))
  }
  const webhook = receiver.heard['raid-unsent']

  for (const trigger of ['keep_note', 'no_credit']) await fleet.everywhere(`DROP TRIGGER ${trigger}`)
  receiver.refusing.clear()
  await deploy(1, '../mended.config.js')
  const sequel = await playOn(studio, fleet, receiver, seats)
  await cli('audit', '--config', pathTo('../mended.config.js'))

  const { repeats, refusedJoins } = studio
  const facts = { release: RELEASE, answers, replays, repeats, seats, refusedJoins, webhook, sequel }
  await writeFile(pathTo('../stored/facts.json'), JSON.stringify(facts))
} finally {
  await fleet.stop()
  receiver.stop()
  await stores.stop()
}
