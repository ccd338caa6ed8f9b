import { spawnSync } from 'node:child_process'
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { scratchFolder } from '../support/stores.js'

const SCRIPT = fileURLToPath(new URL('../../scripts/check-imports.js', import.meta.url))

async function check(files: Record<string, string>) {
  const { dir, remove } = await scratchFolder()
  onTestFinished(remove)
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true })
    await writeFile(join(dir, name), text)
  }
  const { status, stderr } = spawnSync(process.execPath, [SCRIPT, dir], { encoding: 'utf8' })
  return { status, faults: stderr.split('\n').filter(Boolean).sort() }
}

test('the import check passes imports that point down', async () => {
  const files = { 'ledger/a.ts': `import { b } from '../store/b.js'\nimport './c.js'` }
  expect(await check(files)).toEqual({ status: 0, faults: [] })
})

test('the import check lets the console’s replies take types from the server, and no code', async () => {
  const lines = [`export type { A } from '../../ops/a.js'`, `import { type B } from '../../ops/b.js'`]
  const { faults } = await check({ 'web/console/replies.ts': lines.join('\n') })
  expect(faults).toEqual(['web/console/replies.ts may not import ../../ops/b.js'])
})

test('the import check names each import that points up, and a folder in no layer', async () => {
  const files = {
    'ledger/a.ts': `import type { B } from '../features/guilds/b.js'`,
    'store/jobs/b.ts': `await import('../../server.js')`,
    'store/c.ts': `import '../battle/tables.js'`,
    'utils/d.ts': '',
  }
  expect(await check(files)).toEqual({
    status: 1,
    faults: [
      'ledger/a.ts may not import ../features/guilds/b.js',
      'store/c.ts may not import ../battle/tables.js',
      'store/jobs/b.ts may not import ../../server.js',
      'utils/d.ts is in no known layer',
    ],
  })
})
