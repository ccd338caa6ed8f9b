import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

const PACKAGE = 'clients/csharp'
const files = readdirSync(PACKAGE, { recursive: true, encoding: 'utf8' }).filter(
  (file) => !/~|^(bin|obj)\b/.test(file),
)
const read = (file) => readFileSync(`${PACKAGE}/${file}`, 'utf8')

test('each asset has a .meta file with a GUID of its own, without which Unity skips it in a git package', () => {
  const metas = files.filter((file) => file.endsWith('.meta'))
  const assets = files.filter((file) => !metas.includes(file))
  expect(metas.sort()).toEqual(assets.map((file) => `${file}.meta`).sort())
  expect(new Set(metas.map((file) => /^guid: ([\da-f]{32})$/m.exec(read(file))[1])).size).toBe(assets.length)
})

test('the client names nothing that needs reflection or makes code at run time', () => {
  const barred =
    /\b(Reflection|Expressions|dynamic|Activator|JsonConvert|JsonSerializer|ToObject|FromObject|Compiled)\b/
  expect(files.filter((file) => file.endsWith('.cs') && barred.test(read(file)))).toEqual([])
})
