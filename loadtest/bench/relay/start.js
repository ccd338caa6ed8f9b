import { fork } from 'node:child_process'
import { once } from 'node:events'

/** Puts the stores `roundTripMs` away. The relay is a process of its own, so no side is charged its CPU. */
export async function startRelay({ redisUrl, mysqlUrls }, roundTripMs) {
  const relay = fork(new URL('main.js', import.meta.url))
  const exit = new AbortController()
  relay.once('exit', () => exit.abort())

  async function ask(message) {
    relay.send(message)
    const [reply] = await once(relay, 'message', { signal: exit.signal })
    return reply
  }

  return {
    urls: await ask({ redisUrl, mysqlUrls, roundTripMs }),
    /** The median of the pings that went through the relay since the last call. */
    takeRoundTripMs: () => ask('round trip'),
    stop: () => relay.kill(),
  }
}
