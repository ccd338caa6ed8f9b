import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, it, onTestFinished, vi } from 'vitest'
import { loadConfig } from '../../src/cli/config.js'
import { createServer } from '../../src/index.js'
import { raid } from '../../src/rules/index.js'
import { folderWith } from '../catalog/support.js'
import { flatRaid, startFleet } from '../support/fleet.js'
import { BINARY, runCli, spawnNode } from '../support/node-process.js'

const configWith = async (text) =>
  join(await folderWith({ 'lasthit.config.mjs': text }), 'lasthit.config.mjs')

it('serves the rules, hooks and settings of a config file, and stops although the file holds a timer', async () => {
  const fleet = await startFleet({ nodes: 0, options: { shardOf: () => 1 } })
  onTestFinished(fleet.stop)
  await fleet.everywhere('CREATE TABLE box (player VARCHAR(20))')
  const file = await configWith(`
    import { createRaid } from '${new URL('../rules/index.js', pathToFileURL(BINARY))}'
    setInterval(() => {}, 1000)
    export default {
      apiKey: '${fleet.settings.apiKey}',
      rules: [createRaid({ name: 'one-blow', version: 1, damage: () => 1000 })],
      verifyTicket: (token) => ({ sub: token.toUpperCase(), anyBattle: true }),
      shardOf: () => 1,
      onGrant: ({ player }, transaction) => transaction.query('INSERT INTO box VALUES (?)', [player]),
    }`)
  const node = await spawnNode(
    { ...fleet.settings, apiKey: 'the file outranks this key' },
    { args: ['--config', file] },
  )
  onTestFinished(node.kill)

  const battle = await fleet.create({ ...flatRaid(), rules: 'one-blow' }, { node })
  const socket = await fleet.join(battle, 'x', { node, token: 'ann' })
  await socket.act(1)
  await socket.next('granted')
  expect(await fleet.everywhere('SELECT player FROM box')).toEqual([{ shard: 1, player: 'ANN' }])
  expect(await node.drain()).toBe(0)
})

it.each([
  ['throw new Error("no database")', 'no database'],
  ['export const rules = []', 'its default export must be an object'],
  ['export default { ongrant() {} }', 'there is no option ongrant'],
  ['export default { shardOf: 3 }', 'shardOf must be a function'],
  ['export default { rules: {} }', 'rules must be an array'],
])('refuses the config file %s', async (text, why) => {
  const config = await configWith(text)
  await expect(loadConfig({ config })).rejects.toMatchObject({
    code: 'bad_settings',
    message: `${config}: ${why}`,
  })
})

it.each(['LASTHIT_CONFIG_FILE', 'LASTHIT_CONFG'])(
  'does not start without the config that %s names',
  async (variable) => {
    vi.stubEnv(variable, 'game.js')
    onTestFinished(() => void vi.unstubAllEnvs())
    await expect(loadConfig({})).rejects.toThrow(`LASTHIT_CONFIG: is not set, but ${variable} is`)
  },
)

it('refuses rules that are not rules, or that repeat a name and version', async () => {
  const { settings } = await startFleet({ nodes: 0 })
  await expect(createServer({ ...settings, rules: [{ name: 'x' }] })).rejects.toThrow(
    'each needs a name, a version',
  )
  await expect(createServer({ ...settings, rules: [{ ...raid }] })).rejects.toThrow(
    'two modes are called raid',
  )
})

it('exits with the name of a config file that is missing or does not parse', async () => {
  const broken = await configWith('export default {')
  for (const file of [broken, `${broken}.missing.js`]) {
    const { status, stderr } = await runCli(['serve', '--config', file])
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringContaining(`Error (bad_settings): ${file}: `),
    })
  }
})
