import { expect, it } from 'vitest'
import { parseMysqlUrl } from '../../src/store/mysql/url.js'

const DB = 'mysql://app:hunter2@db/game'

it('reads the login and the address', () => {
  expect(parseMysqlUrl('mysql://a%40b:p%2Css@[::1]:3307/my%20game')).toMatchObject({
    address: { host: '::1', port: 3307 },
    login: { user: 'a@b', password: 'p,ss', database: 'my game', ssl: undefined },
  })
  expect(parseMysqlUrl(`${DB}?socketPath=/run/mysql.sock`).address).toEqual({ path: '/run/mysql.sock' })
})

it.each([
  'ssl-mode=REQUIRED',
  'sslMode=verify_identity',
  'ssl_mode=required',
  'ssl=true',
  'ssl={"rejectUnauthorized":true}',
  'tlsName=db.internal',
])('takes %s for TLS, with every check', (query) => {
  const { ssl } = parseMysqlUrl(`${DB}?${query}`).login
  expect(ssl).toMatchObject({ rejectUnauthorized: true, verifyIdentity: true })
})

it.each([
  [`${DB}?sslaccept=strict`, /no parameter sslaccept/],
  [`${DB}?flags=FOUND_ROWS`, /no parameter flags/],
  [`${DB}?ssl-mode=PREFERRED`, /ssl-mode must be DISABLED or REQUIRED/],
  [`${DB}?ssl={"rejectUnauthorized":false}`, /ssl must be/],
  [`${DB}?charset=latin1`, /charset must be utf8mb4/],
  [`${DB}?tlsName=`, /tlsName must be given a value/],
  [`${DB}?ssl-mode=REQUIRED&sslMode=DISABLED`, /twice/],
  [`${DB}?ssl-mode=DISABLED&tlsName=db`, /turns TLS off/],
  [`${DB}?tlsName=project:instance`, /needs LASTHIT_MYSQL_CA_FILE/],
  [`${DB}?ssl-mode=VERIFY_CA`, /needs LASTHIT_MYSQL_CA_FILE/],
  ['mysql://app:hunter2%@db/game', /percent-encoded/],
  ['mysql://app:1/hunter2@db/game', /percent-encoded/],
  ['mysql://app:1/x?hunter2@db/game', /percent-encoded/],
  ['mysql://app:1/x#hunter2@db/game', /percent-encoded/],
])('refuses %s by name, without repeating the password', (url, why) => {
  expect(() => parseMysqlUrl(url)).toThrow(why)
  expect(() => parseMysqlUrl(url)).toThrow(/^LASTHIT_MYSQL_URLS: (?!.*hunter2)/)
})

it('refuses a URL that turns off the TLS that a setting turns on', () => {
  expect(() => parseMysqlUrl(`${DB}?ssl=false`, { required: true })).toThrow(/turns TLS off/)
})

it('refuses a name that VERIFY_CA would leave unchecked', () => {
  expect(() => parseMysqlUrl(`${DB}?ssl-mode=VERIFY_CA&tlsName=db`, { ca: 'PEM' })).toThrow(
    /takes no tlsName/,
  )
})

it('refuses MySQL’s default login unless the password could be sent in full', async () => {
  const pluginOf = (query) => parseMysqlUrl(`${DB}?${query}`).login.authPlugins?.caching_sha2_password
  await expect(pluginOf('')({})()).rejects.toThrow(/needs TLS/)
  for (const query of ['ssl=true', 'allowPublicKeyRetrieval=true', 'socketPath=/s'])
    expect(pluginOf(query)).toBeUndefined()
})
