import { once } from 'node:events'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { delimiter, join } from 'node:path'
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest'
import { scratchFolder } from '../support/stores.js'
import { createProject, lastCommit, ROOT, run, shellEnvironment } from './project.js'

const dockerfile = await readFile(join(ROOT, 'Dockerfile'), 'utf8')
const [, MAJOR] = /^ARG BASE=node:(\d+)/m.exec(dockerfile)

const scratch = await scratchFolder()
let env: object

beforeAll(async () => {
  // This npm does not run on the Node that installs it.
  const dir = await createProject(join(scratch.dir, 'node'), [
    '--no-engine-strict',
    `node@${MAJOR}`,
    'npm@12',
  ])
  env = { PATH: `${join(dir, 'node_modules/.bin')}${delimiter}${shellEnvironment().PATH}` }
  expect(await run(dir, ['sh', '-c', 'node -v && npm -v'], env)).toMatch(new RegExp(`^v${MAJOR}\\..*\n12\\.`))
})
afterAll(scratch.remove)

it('the image’s Node, with npm 12, installs from git as the manual says and runs the demo', async () => {
  const dir = await createProject(join(scratch.dir, 'game'), ['--allow-git=all', await lastCommit()], env)
  expect(await run(dir, ['npx', '--no', 'lasthit', 'dev', '--demo', '--once'], env)).toMatch(/Audit clean/)
})

it('npm 12 takes a tarball’s URL with the Dockerfile’s command', async () => {
  const dir = join(scratch.dir, 'uws')
  await mkdir(join(dir, 'package'), { recursive: true })
  await writeFile(join(dir, 'package/package.json'), '{"name": "uWebSockets.js", "version": "1.0.0"}')
  await run(dir, ['tar', 'czf', 'uws.tar.gz', 'package'])
  const tarball = await readFile(join(dir, 'uws.tar.gz'))
  const server = createServer((_, response) => response.end(tarball)).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const UWS = `http://127.0.0.1:${server.address().port}/uws.tar.gz`
  const [command] = /npm install .*"uWebSockets\.js@\$UWS"/.exec(dockerfile)
  const flags = '--prefix . --no-audit --noproxy 127.0.0.1'
  expect(await run(dir, ['sh', '-c', `${command} ${flags}`], { ...env, UWS })).toContain('added 1 package')
})

it('packing a fresh clone says what to run first', async () => {
  await run(scratch.dir, ['git', 'clone', '--quiet', ROOT, 'clone'])
  await expect(run(join(scratch.dir, 'clone'), ['npm', 'pack'], env)).rejects.toThrow('Run `npm ci')
})
