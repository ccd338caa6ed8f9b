import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { sampleRaid } from '../../src/cli/demo/sample.js'
import { readFiles } from '../../src/features/catalog/folder.js'
import { Revisions } from '../../src/features/catalog/revisions.js'
import { pull, readBase } from '../../src/features/catalog/working-copy.js'
import { withShards } from '../../src/offline.js'
import { workbook } from '../spreadsheets/support.js'
import { startFleet, uniqueId } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'
import { check, checkDir, folderWith, SAMPLE } from './support.js'

const filesWith = (hp) => ({
  'bosses.csv': `id,name,hp,variance,critChance,rewards.winner\noni,鬼,${hp},0,0,prize`,
  'rewards.csv': `id,item,amount\nprize,金棒,${hp}`,
})

async function start(nodes = 1) {
  const fleet = await startFleet({ nodes })
  onTestFinished(fleet.stop)
  const use = (work, settings = fleet.settings) =>
    withShards(settings, (shards) => work(new Revisions(shards)))
  async function publish(files, base = undefined, settings = fleet.settings) {
    const { catalog } = await check(files)
    return use((revisions) => revisions.publish(catalog, base, 'planner'), settings)
  }
  return { fleet, use, publish }
}

it('has every node use a new revision at once, while a running battle keeps its own', async () => {
  const { fleet, publish } = await start(3)
  const hpOnEachNode = () =>
    Promise.all(
      [0, 1, 2].map(
        async (node) => (await fleet.battle(await fleet.create({ catalog: 'oni' }, { node }))).state.hp,
      ),
    )
  await publish(filesWith(100))
  expect(await hpOnEachNode()).toEqual([100, 100, 100])
  const running = await fleet.create({ catalog: 'oni' })

  await publish(filesWith(900), { revision: 1 })
  expect(await hpOnEachNode()).toEqual([900, 900, 900])
  expect((await fleet.api('GET', '/v1/catalog')).body).toMatchObject({
    revision: 2,
    bosses: [{ id: 'oni', config: { hp: 900 } }],
  })

  await publish({ 'bosses.csv': 'id,hp\nother,1' }, { revision: 2 })
  const again = await fleet.api('PUT', `/v1/battles/${running}`, { catalog: 'oni' })
  expect(again).toMatchObject({ status: 200, body: { state: { name: '鬼', hp: 100 } } })
  expect(again.body.catalog).toEqual({ id: 'oni', revision: 1 })
  const player = await fleet.join(running, 'a', { node: 2 })
  await player.act(1)
  expect((await player.next('granted')).items).toEqual([{ item: '金棒', amount: 100 }])
  expect(await fleet.breaches()).toEqual([])
})

it('creates a war from the catalog, and says why other requests fail', async () => {
  const { fleet, use } = await start()
  const refusal = async (body) => {
    const answer = await fleet.api('PUT', `/v1/battles/${uniqueId()}`, body)
    return `${answer.status} ${answer.body.error.message}`
  }
  expect(await refusal({ catalog: 'kappa' })).toMatch(/^400 .*none is published yet/)
  const { catalog } = await checkDir(SAMPLE)
  await use((revisions) => revisions.publish(catalog, undefined, 'planner'))
  expect(await refusal({ catalog: 'Kappa' })).toBe('400 catalog: revision 1 has no "Kappa"')
  expect(await refusal({ catalog: 'kappa', config: {} })).toMatch(/^400 config: comes from the catalog/)
  expect(await refusal({})).toMatch(/^400 rules: is missing/)
  const teams = [
    { id: '東', players: ['a'] },
    { id: '西', players: ['b'] },
  ]
  const war = await fleet.battle(await fleet.create({ catalog: 'sekigahara', teams, event: 'e' }))
  expect(war).toMatchObject({ rules: 'guild-war', event: 'e', state: { name: '関ヶ原の戦い' } })
})

it('takes tickMs from the catalog, unless the request gives its own', async () => {
  const { fleet, publish } = await start()
  await publish({ 'bosses.csv': 'id,hp,tickMs\noni,5,200' })
  const tickMsOf = async (request) => (await fleet.battle(await fleet.create(request))).tickMs
  expect(await tickMsOf({ catalog: 'oni' })).toBe(200)
  expect(await tickMsOf({ catalog: 'oni', tickMs: 100 })).toBe(100)
})

it('lets one of several simultaneous publishes through, and none that started elsewhere', async () => {
  const { publish } = await start(0)
  await publish(filesWith(1))
  const results = await Promise.allSettled([2, 3, 4, 5].map((hp) => publish(filesWith(hp), { revision: 1 })))
  expect(results.flatMap((result) => result.value ?? [])).toEqual([{ revision: 2, stored: true }])
  expect(results.flatMap((result) => result.reason?.code ?? [])).toEqual(Array(3).fill('catalog_conflict'))
  await expect(publish(filesWith(6))).rejects.toThrow('do not say which revision')
  await expect(publish(filesWith(6), { revision: 2, digest: 'from staging' })).rejects.toThrow(
    "another catalog's revision 2",
  )
})

it('can repeat a publish whose answer was lost', async () => {
  const { fleet, publish } = await start(0)
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(first)
  onTestFinished(proxy.stop)
  void proxy.dropReplyTo('insert into `lasthit_catalog`')
  await expect(publish(filesWith(1), undefined, { mysqlUrls: [proxy.url, second] })).rejects.toThrow(
    'unavailable',
  )
  expect(await publish(filesWith(1))).toEqual({ revision: 1, stored: false })
})

it('pulls files that mean the same, with remarks kept and no cell that a spreadsheet would run', async () => {
  const { use, publish } = await start(0)
  const files = { 'bosses.csv': '@Title\nid;hp;name;critMultiplier;notes\na;1.000.000;=1+1;1,125;+memo' }
  await publish(files)
  const dir = join(await folderWith(), 'new')
  await use((revisions) => pull(revisions, dir, {}))
  expect(await readFile(join(dir, 'bosses.csv'), 'utf8')).toBe(
    `\uFEFF'@Title\r\nid;hp;name;critMultiplier;notes\r\na;1.000.000;'=1+1;"1,125";'+memo\r\n`,
  )
  const { catalog } = await checkDir(dir)
  expect(catalog.bosses[0].config).toEqual({ hp: 1_000_000, name: '=1+1', critMultiplier: 1.125 })
  expect(await readBase(dir)).toEqual({ revision: 1, digest: catalog.digest })
})

it('pulls over edits only by force, and rolls back by pulling an older revision', async () => {
  const { use, publish } = await start(0)
  await publish(filesWith(1))
  await publish(filesWith(2), { revision: 1 })
  const dir = await folderWith({ 'bosses.json': '[{"id": "mine"}]' })
  await expect(use((revisions) => pull(revisions, dir, {}))).rejects.toThrow('changes that are not published')
  await expect(use((revisions) => pull(revisions, dir, { revision: 9, force: true }))).rejects.toThrow(
    'no revision 9',
  )
  expect(await readdir(dir)).toEqual(['bosses.json'])

  await use((revisions) => pull(revisions, dir, { revision: 1, force: true }))
  const [{ catalog }, base] = [await checkDir(dir), await readBase(dir)]
  await use((revisions) => revisions.publish(catalog, base, 'planner'))
  expect(await use((revisions) => revisions.current())).toMatchObject({
    revision: 3,
    bosses: [{ config: { hp: 1 } }],
  })
})

it('rolls back to a revision that a newer check would refuse, until its files are edited', async () => {
  const { use, publish } = await start(0)
  const text = '\uFEFFid,hp\r\noni,5,\r\n'
  const { digest, files } = await readFiles([{ name: 'bosses.csv', bytes: Buffer.from(text) }])
  await use((revisions) => revisions.publish({ digest, files, bosses: [] }, undefined, 'planner'))
  await publish(filesWith(2), { revision: 1 })
  const dir = await folderWith()
  await use((revisions) => pull(revisions, dir, { revision: 1 }))
  const [{ catalog, notes }, base] = [await checkDir(dir), await readBase(dir)]
  expect(notes).toEqual([expect.stringContaining('has more cells than titles')])
  expect(await use((revisions) => revisions.publish(catalog, base, 'planner'))).toMatchObject({ revision: 3 })
  await writeFile(join(dir, 'bosses.csv'), text.replace('5', '6'))
  expect((await checkDir(dir)).faults).toEqual(notes)
})

it('does not pull over a workbook, even one that is published', async () => {
  const { use, publish } = await start(0)
  const files = {
    'bosses.xlsx': workbook({
      bosses: [
        ['id', 'hp'],
        ['oni', 5],
      ],
    }),
  }
  await publish(files)
  const dir = await folderWith(files)
  await expect(use((revisions) => pull(revisions, dir, {}))).rejects.toThrow('would replace bosses.xlsx')
  expect(await readdir(dir)).toEqual(['bosses.xlsx'])
})

it('takes two planners through a conflict on the command line', async () => {
  const { fleet } = await start(0)
  const cli = (...args) => runCli(['catalog', ...args], fleet.settings)
  const publish = (...args) => cli('publish', ...args, '--reason', 'more HP')
  const [mine, theirs] = [await folderWith(filesWith('1E+11')), await folderWith()]
  const edit = (dir, hp) => writeFile(join(dir, 'bosses.csv'), filesWith(hp)['bosses.csv'])
  const faulty = await runCli(['catalog', 'check', mine])
  expect(faulty).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/2 faults.\nbosses.csv, row 2, column hp.*\nrewards.csv/),
  })

  await edit(mine, 1)
  await writeFile(join(mine, 'rewards.csv'), filesWith(1)['rewards.csv'])
  expect((await publish(mine)).stdout).toContain('Published revision 1')
  await cli('pull', theirs)
  await Promise.all([edit(mine, 2), edit(theirs, 3)])
  expect((await publish(theirs, '--by', '企画B')).stdout).toContain('Published revision 2')
  const [refused, status] = await Promise.all([publish(mine), cli('status', mine)])
  expect(refused).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('revision 2, published by 企画B'),
  })
  expect(status.stdout).toContain('started from revision 1, is behind, and has changes')
  expect((await publish(mine, '--from', '2')).stdout).toContain('Published revision 3')
  const { entries } = (await fleet.api('GET', '/v1/staff-log', undefined, { node: await fleet.addNode() }))
    .body
  expect(entries.map(({ outcome }) => outcome)).toEqual(['done', 'failed', 'done', 'done'])
  expect(entries[2]).toMatchObject({ actor: '企画B', action: 'lasthit catalog publish', reason: 'more HP' })
})

it("has the demo publish the sample, but never over a developer's catalog", async () => {
  const { fleet, publish } = await start()
  const nameOf = async ({ catalog, request }) =>
    (await fleet.battle(await fleet.create(catalog ? { catalog } : request))).state.name
  expect((await sampleRaid(fleet.settings)).catalog).toBe('orochi')
  expect(await nameOf(await sampleRaid(fleet.settings))).toBe('八岐大蛇')

  expect(await publish(filesWith(1))).toEqual({ revision: 2, stored: true })
  expect(await nameOf(await sampleRaid(fleet.settings))).toBe('八岐大蛇')
  expect((await fleet.api('GET', '/v1/catalog')).body).toMatchObject({ revision: 2, bosses: [{ id: 'oni' }] })
})
