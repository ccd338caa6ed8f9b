import { execFile } from 'node:child_process'
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { API_KEY, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { environmentOf } from '../support/node-process.js'
import { scratchFolder } from '../support/stores.js'

test('the code of docs/guides/first-reward.md wins the reward, and prints what the page shows', async () => {
  const page = await readFile('docs/guides/first-reward.md', 'utf8')
  const [fleet, { dir, remove }] = await Promise.all([startFleet(), scratchFolder()])
  onTestFinished(() => Promise.all([fleet.stop(), remove()]))
  await mkdir(join(dir, 'node_modules'))
  await symlink(process.cwd(), join(dir, 'node_modules/lasthit'))
  for (const [, name, code] of page.matchAll(/Save this as `(.+?)`.*?```js\n(.*?)```/gs))
    await writeFile(join(dir, name), code)

  const env = environmentOf({ url: fleet.urlOf(0), apiKey: API_KEY, tokenSecret: TOKEN_SECRET })
  const { stdout } = await promisify(execFile)(process.execPath, ['play.mjs'], { cwd: dir, env })
  const oneHit = (text) => text.replace(/(A hit\n)+/, '$1')
  expect(oneHit(stdout)).toBe(oneHit(/\$ node play\.mjs\n(.*?)```/s.exec(page)[1]))
})
