// Relays TCP to the stores and holds their replies back, since few kernels let an ordinary user delay loopback.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { median } from '../report/statistics.js'

const PING_EVERY_MS = 20

/** Resolves with the URL that reaches the same store through the relay. */
async function relay(storeUrl, delayMs) {
  const url = new URL(storeUrl)
  const target = { host: url.hostname, port: url.port, noDelay: true }
  const server = createServer({ noDelay: true }, (node) => {
    const store = connect(target)
    node.pipe(store)
    // Timers of one length fire in the order in which they were set.
    store.on('data', (chunk) => setTimeout(() => node.write(chunk), delayMs))
    store.on('end', () => setTimeout(() => node.end(), delayMs))
    node.on('error', () => store.destroy())
    store.on('error', () => node.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  url.port = server.address().port
  return url.href
}

process.once('disconnect', () => process.exit())
const [{ redisUrl, mysqlUrls, roundTripMs }] = await once(process, 'message')
const urls = {
  redisUrl: await relay(redisUrl, roundTripMs),
  mysqlUrls: await Promise.all(mysqlUrls.map((url) => relay(url, roundTripMs))),
}
const redis = new Redis(urls.redisUrl)
const pingsMs = []

async function ping() {
  const sentAt = performance.now()
  await redis.ping()
  pingsMs.push(performance.now() - sentAt)
}

process.on('message', () => ping().then(() => process.send(median(pingsMs.splice(0)))))
process.send(urls)
for (;;) {
  await ping()
  await sleep(PING_EVERY_MS)
}
