import { expect, it } from 'vitest'
import { parseRedisUrl } from '../../src/store/redis/url.js'

it.each([
  ['redis://cache', { topology: 'standalone', tls: false, hosts: [{ host: 'cache', port: 6379 }], db: 0 }],
  [
    'rediss://app:p%40ss,word@[::1]:7000/3',
    { tls: true, hosts: [{ host: '::1', port: 7000 }], username: 'app', password: 'p@ss,word', db: 3 },
  ],
  [
    'redis+sentinel://:a@one,two:5/main/2?sentinelPassword=b%26',
    { hosts: [{ port: 26379 }, { host: 'two', port: 5 }], name: 'main', db: 2, sentinelPassword: 'b&' },
  ],
  ['valkeys://cache', { tls: true, hosts: [{ host: 'cache' }] }],
  ['rediss+cluster://one:1,two:2?tlsName=cache', { topology: 'cluster', tls: true, tlsName: 'cache' }],
])('reads %s', (url, target) => {
  expect(parseRedisUrl(url)).toMatchObject(target)
})

it.each([
  'http://:hunter2@cache',
  'redis://:hunter2@',
  'redis://:hunter2@one,two',
  'redis://:hunter2/x@cache',
  'redis://:hunter2#x@cache',
  'redis://:hunter2%@cache',
  'redis://:hunter2@cache:port',
  'redis://cache?hunter2',
  'redis://:hunter2@cache?tlsName=cache',
  'redis+sentinel://:hunter2@one,two',
  'redis+cluster://:hunter2@one/3',
])('refuses %s without repeating the password', (url) => {
  expect(() => parseRedisUrl(url)).toThrow(/^LASTHIT_REDIS_URL: (?!.*hunter2)/)
})
