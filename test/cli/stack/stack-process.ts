// Holds a stack the way `lasthit dev` does, for tests that signal or kill the holder.
import { once } from 'node:events'
import { Redis } from 'ioredis'
import { startStack } from '../../../src/cli/stack/index.js'

const interrupt = new AbortController()
const interrupted = once(process, 'SIGINT').then(() => interrupt.abort())
const stack = await startStack({ dir: process.argv[2], signal: interrupt.signal }).catch((error) => {
  console.log(error.name)
})
if (stack) {
  console.log(JSON.stringify({ mysqlUrl: stack.mysqlUrls[0], mysqlPid: stack.mysqlServers[0].pid }))
  await interrupted
  const redis = new Redis(stack.redisUrl)
  const [row] = await stack.mysqlServers[0].admin("SELECT 'draining' AS word")
  console.log(await redis.echo(row.word))
  redis.disconnect()
  await stack.stop()
}
