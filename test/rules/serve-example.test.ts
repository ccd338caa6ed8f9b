import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import ts from 'typescript'
import { expect, it, onTestFinished } from 'vitest'
import { flatRaid, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'

const ROOT = join(import.meta.dirname, '../..')

/** The example as a reader has it after `npx tsc`, in a project that depends on the built package. */
function buildProject() {
  const project = mkdtempSync(join(tmpdir(), 'first-rules-'))
  onTestFinished(() => rmSync(project, { recursive: true }))
  const read = (file) => readFileSync(join(ROOT, 'examples/first-rules', file), 'utf8')
  const compilerOptions = { module: ts.ModuleKind.ESNext }
  mkdirSync(join(project, 'node_modules'))
  symlinkSync(ROOT, join(project, 'node_modules/lasthit'))
  writeFileSync(join(project, 'package.json'), '{"type": "module"}')
  writeFileSync(join(project, 'pinata.js'), ts.transpile(read('pinata.ts'), compilerOptions))
  writeFileSync(join(project, 'lasthit.config.js'), read('lasthit.config.js'))
  return project
}

it("serves the page's rules from its config file beside the built-in modes, and pays their prize", async () => {
  const fleet = await startFleet({ nodes: 0 })
  const node = await spawnNode(fleet.settings, {
    args: ['--config', join(buildProject(), 'lasthit.config.js')],
  })
  onTestFinished(async () => {
    await fleet.stop()
    await node.drain()
  })
  const prize = [{ item: 'candy', amount: 30 }]
  await fleet.create(flatRaid(), { node })
  const battle = await fleet.create({ rules: 'pinata', config: { toughness: 50, prize } }, { node })
  const socket = await fleet.join(battle, 'a', { node, claims: { stats: { power: 100 } } })
  expect(socket.joined.state).toEqual({ cracks: 0, guests: [{ name: 'a', dealt: 0 }] })
  expect((await socket.act(1, { type: 'swing' })).result).toEqual({ cracks: 100 })
  expect((await socket.next('ended')).outcome).toMatchObject({ reason: 'broken', winner: 'a' })
  await socket.next('granted')
  expect(await fleet.inventory('a', node)).toEqual(prize)
  expect(await fleet.breaches()).toEqual([])
})
