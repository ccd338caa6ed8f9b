import { readFile, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { runCli } from '../support/node-process.js'
import { scratchFolder } from '../support/stores.js'
import { createProject, ROOT, run } from './project.js'
import { findTool } from './tools.js'

const TOOLS = ['@redocly/cli@2.83.0', 'kubernetes-models@4.5.1', 'yaml@2.9.1']
const OFFLINE = { REDOCLY_TELEMETRY: 'off', REDOCLY_SUPPRESS_UPDATE_NOTICE: 'true' }

const scratch = await scratchFolder()
const dir = join(scratch.dir, 'tools')
beforeAll(() => createProject(dir, TOOLS).then(() => {}))
afterAll(scratch.remove)

it('Redocly finds nothing in the OpenAPI document, not even a warning', async () => {
  await writeFile(join(dir, 'openapi.json'), (await runCli(['schema', 'openapi'])).stdout)
  const report = await run(
    dir,
    ['node_modules/.bin/redocly', 'lint', '--format', 'json', 'openapi.json'],
    OFFLINE,
  )
  expect(JSON.parse(report).problems).toEqual([])
})

it('promtool takes the alerts, and a store that takes no writes fires one within 30 s', async () => {
  const { path, env } = await findTool('promtool', 'prometheus', 'usr/bin')
  expect(await run(ROOT, [path, 'check', 'rules', 'deploy/alerts.yml'], env)).toContain('SUCCESS')
  expect(await run(ROOT, [path, 'test', 'rules', 'test/package/alerts.test.yml'], env)).toContain('SUCCESS')
})

it('the manifest fits Kubernetes’ schemas', async () => {
  const require = createRequire(join(dir, 'package.json'))
  const check = (text) =>
    require('yaml')
      .parseAllDocuments(text)
      .map((document) => {
        const object = document.toJS()
        ;new (require(`kubernetes-models/${object.apiVersion}`)[object.kind])(object).validate()
        return object.kind
      })
  const manifest = await readFile(join(ROOT, 'deploy/kubernetes.yaml'), 'utf8')
  expect(check(manifest)).toEqual(['Job', 'Deployment', 'Service', 'PodDisruptionBudget'])
  expect(() => check(manifest.replace('periodSeconds: 2', 'periodSeconds: 2s'))).toThrow(/periodSeconds/)
})
