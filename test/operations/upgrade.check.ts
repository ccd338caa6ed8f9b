import { execFile } from 'node:child_process'
import { symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { migrate } from '../../src/index.js'
import { hit, RAID } from '../recover/support.js'
import { API_KEY, GEM, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { environmentOf, spawnNode } from '../support/node-process.js'
import { freshStores, scratchFolder } from '../support/stores.js'

const RELEASE = 'e62c151'
const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const run = promisify(execFile)

test('a 0.1.0 node holds off the migration, can’t start after it, and its open battle goes on', async () => {
  const { dir, remove } = await scratchFolder()
  onTestFinished(remove)
  await run('git', ['archive', `--output=${dir}/release.tar`, RELEASE, 'src', 'package.json'], { cwd: ROOT })
  await run('tar', ['-xf', 'release.tar'], { cwd: dir })
  await symlink(join(ROOT, 'node_modules'), join(dir, 'node_modules'))
  const release = { binary: join(dir, 'src/cli/main.ts'), nodeArgs: ['--import', 'tsx'] }
  const stores = await freshStores()
  const settings = { ...stores, apiKey: API_KEY, tokenSecret: TOKEN_SECRET, port: 0, drainMs: 0 }
  const runRelease = (command) =>
    run(process.execPath, [...release.nodeArgs, release.binary, command], { env: environmentOf(settings) })
  await runRelease('migrate')
  const old = await spawnNode(settings, release)
  onTestFinished(async () => void (await old.kill()))

  await expect(migrate(stores)).rejects.toThrow(new RegExp(`Stop every node first:.*process ${old.pid}`, 's'))
  // Only for its helpers, which can talk to any node.
  const caller = await startFleet({ nodes: 0 })
  const battle = await caller.create(RAID, { node: old })
  await hit(caller, battle, ['ann', 'bob'], old)
  await caller.stop()
  await old.drain()

  const fleet = await startFleet({ stores })
  onTestFinished(() => fleet.stop())
  for (const command of ['serve', 'migrate']) {
    const refusal = { code: 1, stderr: expect.stringContaining('it has been migrated past Lasthit 0.1.0') }
    await expect(runRelease(command)).rejects.toMatchObject(refusal)
  }
  await (await hit(fleet, battle, ['cat']))[0].next('granted')
  expect(await fleet.inventory('cat')).toContainEqual(GEM)
  expect(await fleet.breaches()).toEqual([])
})
