import { monitorEventLoopDelay } from 'node:perf_hooks'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10]

/** One node's Prometheus metrics. No label holds an ID, so their number is bounded. */
export class Metrics {
  readonly registry = new Registry()
  readonly #loopDelay = monitorEventLoopDelay({ resolution: 50 })

  readonly sockets = this.#gauge('sockets', 'Open WebSockets.', 'role')
  readonly battles = this.#gauge('loaded_battles', 'Battles that this node is folding.')
  /** Added to `actions_total` at each scrape, because a counter's `inc` is too slow to call for each action. */
  unreportedActions = 0
  readonly #actions = this.#counter('actions_total', 'Actions acknowledged to this node’s clients.')
  readonly drops = this.#counter('dropped_sockets_total', 'Sockets closed with an error.', 'code')
  readonly leastTick = this.#gauge(
    'least_tick_seconds',
    'The least time between ticks, which grows from 0.02 to 0.18 under load.',
  )
  readonly full = this.#gauge('node_full', 'Whether this node turns new battles away.')
  readonly battlesRefused = this.#counter('node_full_refusals_total', 'Creations and joins turned away so.')
  readonly ruleFaults = this.#counter('rule_faults_total', 'Commands refused because the rules threw.')
  readonly ackSeconds = this.#histogram(
    'ack_seconds',
    'From arrival to answer, for the oldest command of each batch.',
  )
  readonly commitSeconds = this.#histogram(
    'commit_seconds',
    'Time to commit a statement of segments.',
    'shard',
  )
  readonly mutexWaits = this.#counter('mutex_waits_total', 'Tries that found a mutex taken.')
  readonly mutexExpiries = this.#counter(
    'mutex_expiries_total',
    'Mutexes that were gone before their release.',
  )
  readonly awards = this.#counter(
    'awards_delivered_total',
    'Players whose result and grants this node delivered.',
  )
  readonly grantFailures = this.#counter(
    'grant_failures_total',
    'Deliveries that failed on a reachable shard.',
  )
  readonly shardUp = this.#gauge('shard_up', 'Whether the shard takes writes.', 'shard')
  readonly redisUp = this.#gauge('redis_up', 'Whether Redis takes writes.')
  readonly shardBehind = this.#gauge('shard_behind', 'Whether the shard lost commits and is closed.', 'shard')
  readonly overdue = this.#gauge('overdue_battles', 'Battles long due that no node has taken.', 'shard')
  readonly parked = this.#gauge('parked_battles', 'Battles stopped by a fault in their rules.', 'shard')
  readonly oldestPending = this.#gauge(
    'oldest_pending_grant_seconds',
    'Age of the oldest outcome not paid in full.',
    'shard',
  )
  readonly jobsWaiting = this.#gauge('jobs_waiting', 'Jobs that are due and not done.', 'kind', 'shard')
  readonly jobsFailing = this.#gauge('jobs_failing', 'Waiting jobs that have failed.', 'kind', 'shard')
  readonly oldestJob = this.#gauge(
    'oldest_job_seconds',
    'How long the oldest waiting job has been due.',
    'kind',
    'shard',
  )
  readonly lastJobError = this.#gauge(
    'job_last_error_timestamp_seconds',
    'When a waiting job last failed; 0 if none has.',
    'kind',
    'shard',
  )
  readonly jobFailures = this.#counter(
    'job_failures_total',
    'Attempts at jobs that failed on this node.',
    'kind',
    'code',
  )
  readonly webhooks = this.#counter('webhook_tries_total', 'Webhooks that this node sent.', 'result')
  readonly oldestUnsent = this.#gauge(
    'oldest_unsent_webhook_seconds',
    'Age of the oldest outcome whose webhook is not accepted.',
    'shard',
  )
  readonly #lag = this.#gauge('event_loop_lag_seconds', 'Longest event-loop delay since the last scrape.')
  readonly #memory = this.#gauge('resident_memory_bytes', 'Resident set size.')

  constructor() {
    this.#loopDelay.enable()
  }

  render(): Promise<string> {
    // The histogram measures the whole sampling interval, of which only the excess is lag.
    this.#lag.set(Math.max(0, this.#loopDelay.max / 1e9 - 0.05))
    this.#loopDelay.reset()
    this.#actions.inc(this.unreportedActions)
    this.unreportedActions = 0
    this.#memory.set(process.memoryUsage.rss())
    return this.registry.metrics()
  }

  stop(): void {
    this.#loopDelay.disable()
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `lasthit_${name}`, help, labelNames, registers: [this.registry] })
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `lasthit_${name}`, help, labelNames, registers: [this.registry] })
  }

  #histogram(name: string, help: string, ...labelNames: string[]): Histogram {
    return new Histogram({
      name: `lasthit_${name}`,
      help,
      labelNames,
      buckets: SECONDS,
      registers: [this.registry],
    })
  }
}
