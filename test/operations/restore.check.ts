import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { guildApi, proxyShards } from '../guilds/support.js'
import { callsOn, idOn } from '../ledger/calls.js'
import { dump, grantStatus, hit, load, RAID, untilOpen, untilSettled } from '../recover/support.js'
import { startFleet, uniqueId } from '../support/fleet.js'
import { BINARY, environmentOf, runCli } from '../support/node-process.js'
import { freshStores, scratchFolder } from '../support/stores.js'

/** In the order of a run: the statements on the restored shard just before which the command dies. */
const DEATHS = [
  'insert into `lasthit_outcomes`',
  'insert into `lasthit_outcome_copies`',
  'insert into `lasthit_guild_pointers`',
  'insert into `lasthit_results`',
  'insert into `lasthit_outages`',
]

async function killAt(statement, settings, shard) {
  const { proxies, mysqlUrls, stop } = await proxyShards(settings.mysqlUrls)
  const held = proxies[shard].hold(statement)
  const env = environmentOf({ ...settings, mysqlUrls })
  const child = spawn(process.execPath, [BINARY, 'recover', '--apply'], { env, stdio: 'ignore' })
  const exited = once(child, 'exit')
  const reached = await Promise.race([held.then(() => true), exited.then(() => false)])
  child.kill('SIGKILL')
  await exited
  await stop()
  return reached
}

test('each shard in turn is restored from an old dump, and recover, killed again and again, pays every lost grant once', async () => {
  const shards = [0, 1, 2]
  const fleet = await startFleet({ stores: await freshStores({ shards: shards.length }) })
  const { dir, remove } = await scratchFolder()
  onTestFinished(() => fleet.stop().finally(remove))
  const [guilds, event] = [guildApi(fleet), uniqueId('e')]
  const players = shards.map((shard) => idOn(fleet, shard))
  const create = (shard) => fleet.create({ ...RAID, event }, { id: idOn(fleet, shard) })
  const homes = await Promise.all(shards.map((shard) => guilds.create((shard + 1) % shards.length)))
  const begun = await Promise.all(shards.map(create))
  for (const battle of begun) await hit(fleet, battle, [players[0]])
  const backups = await Promise.all(fleet.settings.mysqlUrls.map(dump))

  for (const shard of shards) await guilds.join(homes[shard], players[shard])
  const later = await Promise.all(shards.map(create))
  for (const battle of begun) await hit(fleet, battle, players.slice(1))
  for (const battle of later) await hit(fleet, battle, players.toReversed())
  for (const battle of [...begun, ...later]) await untilSettled(fleet, battle)
  let node = fleet.nodes[0]
  const get = async (path) => (await fleet.api('GET', path, undefined, { node })).body
  const facts = async () => ({
    outcomes: await Promise.all(
      [...begun, ...later].map(async (id) => (await fleet.battle(id, node)).outcome),
    ),
    items: await Promise.all(players.map((player) => fleet.inventory(player, node))),
    guilds: await Promise.all(players.map((player) => get(`/v1/players/${player}/guild`))),
    ranks: await Promise.all(
      ['players', 'guilds'].map((board) => get(`/v1/events/${event}/rankings/${board}`)),
    ),
  })
  const before = await facts()
  expect(before.ranks.map(({ size }) => size)).toEqual([3, 3])

  for (const shard of shards) {
    const spender = idOn(fleet, shard, '=cmd')
    await callsOn(fleet).grant(spender, 5, { node })
    await callsOn(fleet).spend(spender, 2, { node, key: 'potion' })
    const nodesRun = shard !== 1
    if (!nodesRun) await node.close()
    await load(fleet.settings.mysqlUrls[shard], backups[shard])
    if (shard === 0) {
      for (const statement of DEATHS) {
        expect(await killAt(statement, fleet.settings, shard), statement).toBe(true)
        expect(await grantStatus(fleet, shard, node)).toBe(503)
      }
    }
    const run = await runCli(['recover', '--apply'], fleet.settings, { cwd: dir })
    expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining('Shards behind: 1') })
    expect(await fleet.breaches()).toEqual([])
    expect(await readFile(join(dir, 'lasthit-losses.csv'), 'utf8')).toContain(`,spend,'${spender},`)

    if (!nodesRun) node = await fleet.addNode()
    await untilOpen(fleet, [node])
    await fleet.tables.untilRanked()
    await expect.poll(facts).toEqual(before)
  }
  expect(await fleet.breaches()).toEqual([])
}, 300_000)
