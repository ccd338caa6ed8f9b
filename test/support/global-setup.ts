import { privateStores } from './stores.js'

/** Starts the stores that every test file of this run shares. Workers inherit the environment. */
export default async function setup() {
  const stack = await privateStores({ shards: 1 })
  process.env.TEST_REDIS_URL = stack.redisUrl
  process.env.TEST_MYSQL_URL = stack.mysqlServers[0].url
  return stack.stop
}
