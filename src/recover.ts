import { RuleBook } from './engine/rule-book.js'
import { eventScoring } from './features/rankings/scoring.js'
import { Delivery } from './ledger/delivery.js'
import { type RecoverReport, type RecoverRequest, recoverShards } from './ops/recover/recover.js'
import type { ServerOptions } from './options.js'
import { createLogger } from './runtime/log.js'
import { Metrics } from './runtime/metrics.js'
import { readSettings } from './runtime/settings.js'
import { Tasks } from './runtime/tasks.js'
import { MYSQL_SETTINGS, Shards } from './store/mysql/shards.js'
import { connectRedis, REDIS_SETTINGS, type RedisClient } from './store/redis/connection.js'

/** Finds what a restore or a failover has lost, and with `apply` repairs it. Give it the nodes' own options. */
export async function recover(
  options: ServerOptions = {},
  request: RecoverRequest = {},
): Promise<RecoverReport> {
  const settings = readSettings([...MYSQL_SETTINGS, 'webhookUrl', 'keepLogsMs'], options, process.env)
  const rules = new RuleBook(options.rules)
  const shards = new Shards(settings, options.shardOf, 'unchecked')
  const redis = await redisOf(options).catch((error) => {
    request.say?.(`Without Redis, lost grants and spends can't be listed. ${error.message}`)
    return undefined
  })
  shards.witnesses.redis = redis
  const metrics = new Metrics()
  const tasks = new Tasks(createLogger('warn', options.logTo ?? process.stderr))
  const delivery = new Delivery({ shards, tasks, metrics, onGrant: options.onGrant, scoring: eventScoring() })
  try {
    const after = { sendsWebhooks: settings.webhookUrl !== undefined, keepCopiesMs: settings.keepLogsMs }
    return await recoverShards(
      { shards, rules, delivery, onGrant: options.onGrant, redis, ...after },
      request,
    )
  } finally {
    metrics.stop()
    redis?.disconnect()
    await shards.close()
  }
}

async function redisOf(options: ServerOptions): Promise<RedisClient> {
  return connectRedis(readSettings(REDIS_SETTINGS, options, process.env))
}
