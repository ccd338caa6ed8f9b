import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { describe, test } from 'vitest'
import { freePort } from '../../src/cli/stack/free-port.js'
import { BattlePlayer } from '../../src/client/index.js'
import { API_KEY, ATTACK, flatRaid, GEM, TOKEN_SECRET } from '../support/fleet.js'
import { BINARY, environmentOf, runCli, spawnNode } from '../support/node-process.js'
import { freshStores, scratchFolder } from '../support/stores.js'
import { TRANSPORTS } from '../support/transports.js'

const keys = { tokenSecret: TOKEN_SECRET, apiKey: API_KEY, port: 0 }

async function startDev(cwd, { onTestFinished }) {
  const child = spawn(process.execPath, [BINARY, 'dev'], {
    cwd,
    env: environmentOf({ port: 0 }),
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  for await (const line of createInterface({ input: child.stdout })) if (line.includes('.lasthit/env')) break
  const file = await readFile(join(cwd, '.lasthit/env'), 'utf8')
  const env = Object.fromEntries(
    [...file.matchAll(/^export LASTHIT_(\w+)='(.*)'$/gm)].map((match) => match.slice(1)),
  )
  const api = (method, path, body = undefined) =>
    fetch(env.URL + path, {
      method,
      headers: { authorization: `Bearer ${env.API_KEY}` },
      body: JSON.stringify(body),
    })
  const end = async (signal) => {
    child.kill(signal)
    return (await once(child, 'exit'))[0]
  }
  return { env, api, end }
}

function isListening(url) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1')
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  )
}

describe.concurrent('the command line', () => {
  test('serve names every missing or wrong setting at once, and repeats no value', async ({ expect }) => {
    const { status, stderr } = await runCli(['serve'], {
      tokenSecret: 'hunter2',
      mysqlUrls: 'postgres://u:hunter2@h/d',
    })
    expect(status).toBe(1)
    for (const name of ['REDIS_URL', 'MYSQL_URLS', 'TOKEN_SECRET', 'API_KEY'])
      expect(stderr).toContain(`LASTHIT_${name}:`)
    expect(stderr).not.toContain('hunter2')
  })

  test('serve has no default secret, and says which store it cannot reach or use', async ({ expect }) => {
    const stores = await freshStores()
    const closed = `127.0.0.1:${await freePort()}`
    const failure = async (more) => {
      const { status, stderr } = await runCli(['serve'], { ...stores, ...keys, ...more })
      expect(status).toBe(1)
      expect(stderr).not.toContain('hunter2')
      return stderr
    }
    expect(await failure({})).toMatch(/not_migrated.*lasthit migrate/)
    expect((await runCli(['migrate'], { mysqlUrls: stores.mysqlUrls })).status).toBe(0)
    expect(await failure({ tokenSecret: undefined })).toMatch(/LASTHIT_TOKEN_SECRET: is not set/)
    expect(await failure({ redisUrl: `redis://:hunter2@${closed}` })).toMatch(
      /unavailable.*Redis.*ECONNREFUSED/,
    )
    expect(await failure({ mysqlUrls: `mysql://u:hunter2@${closed}/d` })).toMatch(
      /unavailable.*MySQL shard 0.*ECONNREFUSED/,
    )
    const wrongPassword = Object.assign(new URL(stores.mysqlUrls[1]), { password: 'hunter2' })
    expect(await failure({ mysqlUrls: [stores.mysqlUrls[0], wrongPassword] })).toMatch(
      /store_denied.*shard 1/,
    )
  })

  test.for(TRANSPORTS)(
    'serve on %s refuses a port in use, and exits with 0 on SIGTERM',
    async (transport, { expect }) => {
      const settings = { ...(await freshStores()), ...keys, transport }
      await runCli(['migrate'], settings)
      const node = await spawnNode(settings)
      const second = await runCli(['serve'], { ...settings, port: new URL(node.url).port })
      expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('cannot_listen') })
      expect(await node.drain()).toBe(0)
    },
  )

  test('dev keeps a fight through kill -9, and Ctrl-C leaves no store running', async (context) => {
    const { expect, onTestFinished } = context
    const { dir, remove } = await scratchFolder()
    onTestFinished(remove)
    const first = await startDev(dir, context)
    expect((await first.api('PUT', '/v1/battles/b1', flatRaid({ hp: 500 }))).status).toBe(201)
    const token = await runCli(['token', 'ann', '--battle', 'b1', '--stats', '{"attack":300}'], {
      tokenSecret: first.env.TOKEN_SECRET,
    })
    const hit = async ({ env }) => {
      const player = new BattlePlayer({ url: env.URL, battle: 'b1', ticket: token.stdout.trim() })
      return (await player.act(ATTACK).finally(() => player.close())).result.damage
    }
    expect(await hit(first)).toBe(300)
    await first.end('SIGKILL')

    const second = await startDev(dir, context)
    expect(await hit(second)).toBe(200)
    await expect
      .poll(async () => (await second.api('GET', '/v1/players/ann/inventory')).json())
      .toEqual({ items: [GEM] })
    const urls = [second.env.URL, second.env.REDIS_URL, second.env.MYSQL_URLS.split(',')[0]]
    expect(await Promise.all(urls.map(isListening))).toEqual([true, true, true])
    expect(await second.end('SIGINT')).toBe(0)
    expect(await Promise.all(urls.map(isListening))).toEqual([false, false, false])
  })

  test('token says what is wrong with its input', async ({ expect }) => {
    expect((await runCli(['token', 'a'])).stderr).toMatch(/LASTHIT_TOKEN_SECRET/)
    expect((await runCli(['token', 'a', '--stats', 'attack=5'], keys)).stderr).toMatch(/must be JSON/)
    expect((await runCli(['token', 'a', '--battle', ''], keys)).stderr).toMatch(/bad_ticket.*battle/)
    expect((await runCli(['token', 'x'.repeat(129)], keys)).stderr).toMatch(/128 bytes/)
  })
})
