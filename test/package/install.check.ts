import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { runInNewContext } from 'node:vm'
import { build } from 'vite'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { scratchFolder } from '../support/stores.js'
import { createProject, lastCommit, ROOT, run, shellEnvironment } from './project.js'

const DEMO = ['npx', '--no', 'lasthit', 'dev', '--demo', '--once']
const CLEAN_AUDIT = /Audit clean.*outcomes: [1-9].*ledger rows: [1-9]/
const TSC = [process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc')]
const STRICT = ['--strict', '--noEmit', '--skipLibCheck', 'false', '--target', 'es2022']
const [, CLIENT_EXAMPLE] = /```ts\n(.*?)```/s.exec(
  await readFile(join(ROOT, 'docs/reference/client.md'), 'utf8'),
)

// Each expected error shows that a type is really there: an import that had decayed to `any` would accept it.
const CONSUMER = `
import { createServer, signTicket } from 'lasthit'
import { BattlePlayer } from 'lasthit/client'
import { raid } from 'lasthit/rules'
import { testBattle } from 'lasthit/testing'

const server = await createServer({ port: 0, rules: [raid] })
const ticket = await signTicket('secret', { sub: 'ann', battle: 'b1' })
new BattlePlayer({ url: server.url, battle: 'b1', ticket }).close()
// @ts-expect-error
await createServer({ port: 'any' })
// @ts-expect-error
new BattlePlayer({ url: server.url })
// @ts-expect-error
raid.name.toFixed()
// @ts-expect-error
testBattle('raid')
`

const scratch = await scratchFolder()
let node22Dir: string

beforeAll(async () => {
  node22Dir = join(await createProject(join(scratch.dir, 'node-22'), ['node@22']), 'node_modules/node/bin')
})
afterAll(scratch.remove)

const SOURCES = {
  async tarball() {
    await run(ROOT, ['npm', 'pack', '--pack-destination', scratch.dir])
    const name = (await readdir(scratch.dir)).find((name) => name.endsWith('.tgz'))
    return [join(scratch.dir, name)]
  },
  /** What is committed, which npm clones and builds. */
  async git() {
    return ['--allow-git=all', await lastCommit()]
  },
}

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  let dir: string

  beforeAll(async () => {
    dir = await createProject(join(scratch.dir, source), await SOURCES[source]())
  })

  it('runs the demo to a clean audit', async () => {
    expect(await run(dir, DEMO)).toMatch(CLEAN_AUDIT)
  })

  it('runs the demo on Node 22', async () => {
    const env = { PATH: `${node22Dir}${delimiter}${shellEnvironment().PATH}` }
    expect(await run(dir, ['npx', '--no', '-c', 'node --version'], env)).toMatch(/^v22\./)
    expect(await run(dir, [...DEMO, '--dir', 'on-22'], env)).toMatch(CLEAN_AUDIT)
  })

  it('serves the dashboard and every file that it names', async ({ onTestFinished }) => {
    const dev = spawn(join(dir, 'node_modules/.bin/lasthit'), ['dev'], {
      cwd: dir,
      env: shellEnvironment(),
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const exited = once(dev, 'exit')
    onTestFinished(async () => {
      dev.kill()
      await exited
    })
    let url: string
    for await (const line of createInterface({ input: dev.stdout })) {
      url = /Lasthit is at (\S+)/.exec(line)?.[1]
      if (url) break
    }
    const page = await (await fetch(url)).text()
    const files = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => new URL(path, url))
    expect(files.map(({ pathname }) => pathname)).toContain('/dashboard.js')
    for (const file of files)
      expect([file.pathname, (await fetch(file)).status]).toEqual([file.pathname, 200])
  })

  it('says how to install uWebSockets.js when asked for it', async () => {
    await expect(run(dir, DEMO, { LASTHIT_TRANSPORT: 'uws' })).rejects.toThrow(
      /no_uws.*ERR_MODULE_NOT_FOUND.*npm install .*uNetworking\/uWebSockets\.js#v/,
    )
  })

  it('loads every export', async () => {
    const script = `for (const path of ['', '/client', '/rules', '/testing'])
      console.log(...Object.keys(await import('lasthit' + path)))`
    const names = await run(dir, ['node', '--input-type=module', '--eval', script])
    expect(names).toMatch(/createServer.*\n.*BattlePlayer.*\n.*raid.*\n.*testBattle/)
  })

  it('type-checks in a strict project, declarations included, with no other types installed', async () => {
    await writeFile(join(dir, 'consumer.ts'), CONSUMER)
    await writeFile(join(dir, 'example.ts'), CLIENT_EXAMPLE)
    expect(await run(dir, [...TSC, ...STRICT, '--module', 'nodenext', 'consumer.ts', 'example.ts'])).toBe('')
  })

  it('type-checks the client’s example as a browser project', async () => {
    await writeFile(join(dir, 'example.ts'), CLIENT_EXAMPLE)
    const files = await run(dir, [...TSC, ...STRICT, '--module', 'preserve', '--listFiles', 'example.ts'])
    expect(files).toContain('lasthit/dist/client/index.d.ts')
    expect(files).not.toContain('@types/node')
  })

  it('bundles the client for a browser with nothing of Node’s', async () => {
    await writeFile(join(dir, 'browser.js'), "export * from 'lasthit/client'")
    const lib = { entry: 'browser.js', formats: ['iife'], name: 'client' }
    const [{ output }] = await build({
      root: dir,
      configFile: false,
      logLevel: 'warn',
      build: { lib, write: false },
    })
    const modules = output.flatMap((chunk) => chunk.moduleIds)
    expect(modules).toContainEqual(expect.stringContaining('lasthit/dist/client/battle-player.js'))
    expect(modules.filter((id) => /browser-external|^node:/.test(id))).toEqual([])
    // A new context has no Buffer, process or require.
    const client = runInNewContext(`${output[0].code}; client`, { TextDecoder, TextEncoder })
    expect(client.BattlePlayer).toBeTypeOf('function')
  })
})
