import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { readSettings, SETTING_NAMES, unknownVariables } from '../../src/runtime/settings.js'
import { scratchFolder } from '../support/stores.js'

const KEY = 'hunter2-hunter2-hunter2'
const BASE = { LASTHIT_REDIS_URL: 'redis://cache', LASTHIT_MYSQL_URLS: 'mysql://db/a', LASTHIT_API_KEY: KEY }
const read = (more) => readSettings(SETTING_NAMES, {}, { ...BASE, ...more })

const { dir, remove } = await scratchFolder()
afterAll(remove)
async function fileOf(name, text) {
  await writeFile(join(dir, name), text)
  return join(dir, name)
}

test('any setting may come from a file, without the file’s line end or byte order mark', async () => {
  const secret = 's'.repeat(32)
  expect(
    read({
      LASTHIT_MYSQL_URLS: '',
      LASTHIT_MYSQL_URLS_FILE: await fileOf('urls', 'mysql://db/a\r\nmysql://db/b,\n mysql://db/c\n'),
      LASTHIT_TOKEN_SECRET_FILE: await fileOf('secret', `\ufeff${secret}\r\n`),
    }),
  ).toMatchObject({ mysqlUrls: ['mysql://db/a', 'mysql://db/b', 'mysql://db/c'], tokenSecret: secret })
})

test('values are read as orchestrators write them, and the token secret byte for byte', () => {
  const tokenSecret = `${'s'.repeat(32)}\n`
  expect(
    read({
      LASTHIT_API_KEY: `${KEY}\n`,
      LASTHIT_MYSQL_TLS: 'True',
      LASTHIT_LOG_LEVEL: 'WARN',
      LASTHIT_DRAIN_MS: ' ',
      LASTHIT_SEND_BUFFER_BYTES: '2.097152e+06',
      LASTHIT_TOKEN_SECRET: tokenSecret,
    }),
  ).toMatchObject({
    apiKey: KEY,
    mysqlTls: true,
    logLevel: 'warn',
    drainMs: 10_000,
    sendBufferBytes: 2 ** 21,
    tokenSecret,
  })
})

test('what Kubernetes sets for Services is no setting', () => {
  const links = {
    LASTHIT_PORT: 'tcp://10.0.0.1:80',
    LASTHIT_PORT_80_TCP_ADDR: '10.0.0.1',
    LASTHIT_SERVICE_HOST: '10.0.0.1',
    LASTHIT_SERVICE_PORT_HTTP: '80',
    LASTHIT_REDIS_PORT: 'tcp://10.0.0.2:6379',
  }
  expect(read(links).port).toBe(7400)
  expect(unknownVariables({ ...BASE, ...links })).toEqual([])
})

test('a studio’s own variables are listed, and not refused', () => {
  const own = { LASTHIT_MYSQL_URL_0: 'mysql://db/a', LASTHIT_REDIS_DB: '1', LASTHIT_ROOT: '/srv' }
  expect(read(own)).toEqual(read({}))
  expect(unknownVariables({ ...BASE, ...own, LASTHIT_CONFIG: 'game.js' })).toEqual(Object.keys(own))
})

test.each([
  [{ LASTHIT_API_KEY: 'x' }, /^LASTHIT_API_KEY: must be 16 or more/],
  [{ LASTHIT_READ_ONLY_API_KEY: 'x' }, /^LASTHIT_READ_ONLY_API_KEY: must be 16 or more/],
  [{ LASTHIT_READ_ONLY_API_KEY: KEY }, /^LASTHIT_READ_ONLY_API_KEY: is the same/],
  [{ LASTHIT_API_KEY: `"${KEY}"` }, /^LASTHIT_API_KEY: is in quotes/],
  [{ LASTHIT_API_KEY: '$(GAME_SERVER_API_KEY)' }, /^LASTHIT_API_KEY: .*not filled in/],
  [{ LASTHIT_WEBHOOK_URL: 'http://$(GAME_SERVICE_HOST)/hook' }, /^LASTHIT_WEBHOOK_URL: .*not filled in/],
  [{ LASTHIT_JWKS_URL: 'https://game:hunter2@keys/jwks' }, /^LASTHIT_JWKS_URL: must hold no user/],
  [{ LASTHIT_JWKS_URL: 'keys/jwks' }, /^LASTHIT_JWKS_URL: must be an http or https URL/],
  [{ LASTHIT_API_KEY_FILE: join(dir, 'key') }, /^LASTHIT_API_KEY: is set, and so is LASTHIT_API_KEY_FILE/],
  [{ LASTHIT_TOKEN_SECRET_FILE: join(dir, 'none') }, /LASTHIT_TOKEN_SECRET_FILE.*ENOENT/],
  [{ LASTHIT_WEBHOOK_URL_FILE: await fileOf('empty', '\n') }, /LASTHIT_WEBHOOK_URL_FILE.*empty/],
  [{ LASTHIT_MYSQL_URLS: 'mysql://db/a,,mysql://db/c' }, /^LASTHIT_MYSQL_URLS: must be mysql:/],
  [{ LASTHIT_DRAIN_MS: '10s' }, /^LASTHIT_DRAIN_MS: must be a whole number/],
  [{ LASTHIT_MYSQL_TLS: 'required' }, /^LASTHIT_MYSQL_TLS: must be true or false/],
  [{ LASTHIT_MYSQL_SSL: 'true' }, /^LASTHIT_MYSQL_TLS: is not set, but LASTHIT_MYSQL_SSL is/],
  [{ LASTHIT_MYSQL_CA: 'ca.pem' }, /^LASTHIT_MYSQL_CA_FILE: is not set, but LASTHIT_MYSQL_CA is/],
  [{ LASTHIT_WEBHOOK_URI: 'https://game' }, /^LASTHIT_WEBHOOK_URL: is not set, but LASTHIT_WEBHOOK_URI is/],
])('refuses %j by name, without repeating a secret', (more, why) => {
  expect(() => read(more)).toThrow(why)
  expect(() => read(more)).toThrow(/^(?!.*hunter2)/s)
})
