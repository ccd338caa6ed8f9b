import { randomBytes } from 'node:crypto'
import type { Hono } from 'hono'
import { createApp } from './api/app.js'
import { consoleSite } from './api/console-site.js'
import { apiRoutes } from './api/routes.js'
import type { Services } from './api/services.js'
import { spectatorSite } from './api/spectator-site.js'
import { Battles } from './battle/battles.js'
import { Closer } from './battle/closing/closer.js'
import { SendScheduler } from './battle/connections/send-scheduler.js'
import { VisitRecorder } from './battle/connections/visit-recorder.js'
import { Holds } from './battle/costs/holds.js'
import { holdJobs } from './battle/costs/jobs.js'
import { isOverFor } from './battle/costs/seat-check.js'
import { ErasureCheck } from './battle/erasure/erasure-check.js'
import { ErasureNews } from './battle/erasure/erasure-news.js'
import { battleJobs } from './battle/jobs.js'
import { CommitScheduler } from './battle/log/commit-scheduler.js'
import { Inbox } from './battle/log/inbox.js'
import { OutageWatch, PULSE_MS } from './battle/log/outage-watch.js'
import { RuleRunner } from './battle/log/rule-runner.js'
import { SegmentWriter } from './battle/log/segment-writer.js'
import { NodeLoad } from './battle/node-load.js'
import type { BattleParts, ShardParts } from './battle/parts.js'
import { Runaways } from './battle/runaways.js'
import { RuleBook } from './engine/rule-book.js'
import { Revisions } from './features/catalog/revisions.js'
import { giftJob } from './features/compensation/job.js'
import { correctionJob } from './features/corrections/job.js'
import { EventBoards } from './features/events/boards/event-boards.js'
import { EventDirectory } from './features/events/directory.js'
import { eventJobs } from './features/events/jobs.js'
import { startResolver } from './features/guilds/xa/resolver.js'
import { Boards } from './features/rankings/boards.js'
import { rankingJobs } from './features/rankings/jobs.js'
import { Rankings } from './features/rankings/rankings.js'
import { eventScoring } from './features/rankings/scoring.js'
import { Feed } from './features/spectating/feed.js'
import { Endpoint } from './features/webhooks/endpoint.js'
import { WEBHOOK_JOB, webhookJob } from './features/webhooks/jobs.js'
import { battleIn, Gateway } from './gateway/gateway.js'
import { PlaySession } from './gateway/play.js'
import { PlayerLimits } from './gateway/player-limits.js'
import { Spectators } from './gateway/spectators.js'
import { Tickets } from './gateway/tickets.js'
import { listenUws } from './gateway/transports/uws.js'
import { listenWs } from './gateway/transports/ws.js'
import { Delivery } from './ledger/delivery.js'
import { checkStudioBooks } from './ledger/grant-hook.js'
import { PostingRequests } from './ledger/posting-requests.js'
import { SURVEY_MS, survey } from './ops/backlog/survey.js'
import { hideErasedPlayers } from './ops/erasure/hide.js'
import { erasureJobs } from './ops/erasure/jobs.js'
import { checkStores } from './ops/readiness.js'
import { leaveLastBeats, reportLosses } from './ops/recover/watch.js'
import { RETENTION_JOBS, retentionJobs } from './ops/retention/jobs.js'
import type { ServerOptions } from './options.js'
import { LasthitError } from './protocol/errors.js'
import { meterLoad } from './runtime/load-meter.js'
import { createLogger } from './runtime/log.js'
import { Metrics } from './runtime/metrics.js'
import { readSettings, SETTING_NAMES, type Settings, unknownVariables } from './runtime/settings.js'
import { ShutdownStack } from './runtime/shutdown-stack.js'
import { Tasks } from './runtime/tasks.js'
import { StoreHealth } from './store/health.js'
import { JobQueue } from './store/jobs/job-queue.js'
import { announceNode } from './store/mysql/presence.js'
import type { Shard } from './store/mysql/shard.js'
import { Shards } from './store/mysql/shards.js'
import { Bus } from './store/redis/bus.js'
import { connectRedis } from './store/redis/connection.js'
import { Mutex } from './store/redis/mutex.js'
import { ReplyCache } from './store/redis/reply-cache.js'

/** How long a stopping node waits for its last commands to be logged, and again for its last payouts. */
const FINISH_MS = 4000

export interface Server {
  /** Such as `http://127.0.0.1:7400`. WebSockets use the same port. */
  readonly url: string
  readonly port: number
  /** Goes unready, sends clients to other nodes, finishes what it holds and stops, within 30 seconds. */
  close(): Promise<void>
}

/** Starts one node. It resolves once the node is listening. */
export function createServer(options: ServerOptions = {}): Promise<Server> {
  return startNode(options)
}

/** Routes that need no key. */
export type OpenSite = (services: Services) => Hono

/** `devSite` is no option, so that no config or setting can give it to a node in production. */
export async function startNode(options: ServerOptions, devSite?: OpenSite): Promise<Server> {
  const settings = readSettings(SETTING_NAMES, options, process.env)
  const tickets = new Tickets(settings, options.verifyTicket)
  const shutdown = new ShutdownStack()
  try {
    const services = await openServices(options, settings, shutdown)
    const port = await listen(services, tickets, shutdown, devSite)
    const { host, transport } = settings
    const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}`
    const name = transport === 'uws' ? 'uWebSockets.js' : 'ws'
    services.log.info({ url, transport, shards: services.shards.all.length }, `listening on ${name}`)
    return { url, port, close: () => shutdown.run() }
  } catch (error) {
    await shutdown.run()
    throw error
  }
}

async function openServices(
  options: ServerOptions,
  settings: Settings,
  shutdown: ShutdownStack,
): Promise<Services> {
  const { shardOf, onGrant, pairGuilds } = options
  const studio = checkStudioBooks(options)
  const node = randomBytes(9).toString('base64url')
  const log = createLogger(settings.logLevel, options.logTo).child({ node })
  for (const variable of unknownVariables(process.env)) log.warn({ variable }, 'there is no such setting')
  const rules = new RuleBook(options.rules)
  const endpoint = Endpoint.from(settings)

  const shards = new Shards(settings, shardOf)
  shutdown.add(() => shards.close())
  const redis = await connectRedis(settings)
  shutdown.add(() => redis.disconnect())
  shards.witnesses.redis = redis
  await shards.contact(log)
  shutdown.add(() => leaveLastBeats(shards))
  const subscriber = await connectRedis(settings)
  shutdown.add(() => subscriber.disconnect())

  const metrics = new Metrics()
  shutdown.add(() => metrics.stop())
  reportLosses(shards, log, metrics)
  const tasks = new Tasks(log)
  await announceNode(node, shards, tasks, shutdown)
  shutdown.add(() => tasks.finish(FINISH_MS))
  const bus = new Bus(redis, subscriber)
  tasks.every('the bus', 1000, () => bus.mend())
  const mutex = new Mutex(redis, metrics, tasks)
  const replies = new ReplyCache(redis, mutex, settings.replyCacheMs)
  const postings = new PostingRequests({ shards, replies, ...studio })
  const queue = new JobQueue({ tasks, log, metrics }, shards)
  // A board spans the shards, so it goes by the first one's name, which adding a shard does not change.
  const boards = new Boards(redis, () => (shards.all[0] as Shard).timeline.knownNamespace())
  const events = new EventDirectory(shards)
  const rankings = new EventBoards(shards, events, new Rankings({ shards, boards, mutex, tasks }))
  const delivery = new Delivery({ shards, tasks, metrics, onGrant, scoring: eventScoring(queue) })
  const redisHealth = new StoreHealth('Redis', log, (up) => metrics.redisUp.set(up))
  const shardHealth = shards.all.map(
    ({ name, index }) => new StoreHealth(name, log, (up) => metrics.shardUp.set({ shard: index }, up)),
  )
  const erasureNews = shards.all.map(() => new ErasureNews())
  // Before anything is loaded, since a node hears only of later erasures. A shard that is closed has nothing to load.
  await Promise.allSettled(erasureNews.map((news, index) => shards.all[index]?.use((db) => news.catchUp(db))))
  const homes = shards.all.map((shard) => ({
    writer: new SegmentWriter(shard, metrics),
    outages: new OutageWatch(
      shard,
      redis,
      {
        redis: redisHealth,
        mysql: shardHealth[shard.index] as StoreHealth,
      },
      erasureNews[shard.index] as ErasureNews,
    ),
    erasures: new ErasureCheck(shard),
  }))
  for (const { outages } of homes) tasks.every('the pulse', PULSE_MS, () => outages.pulse())
  const visits = new VisitRecorder(shards)
  shutdown.add(() => tasks.run('noting players', visits.finish()))
  const load = new NodeLoad(metrics, log)
  shutdown.add(meterLoad((reading) => load.take(reading)))
  let serial = 0
  const parts: BattleParts = {
    node,
    nextSerial: () => ++serial,
    homeOf: (id) => homes[shards.map.indexOf(id)] as ShardParts,
    inbox: new Inbox(redis, node, bus.publishCommand),
    scheduler: new CommitScheduler(),
    sends: new SendScheduler(),
    load,
    runner: new RuleRunner(),
    runaways: new Runaways(),
    visits,
    holds: new Holds({ shards, queue, ...studio, isOverFor: (player, id) => isOverFor(battles, player, id) }),
    closer: new Closer({
      shards,
      mutex,
      bus,
      delivery,
      tasks,
      log,
      queue,
      keepCopiesMs: settings.keepLogsMs,
      jobsAfterEnd: [...(endpoint ? [WEBHOOK_JOB] : []), ...RETENTION_JOBS],
    }),
    ...{ rules, shards, bus, tasks, log, metrics },
  }
  const battles: Battles = new Battles(parts)
  shutdown.add(() => battles.finish(FINISH_MS))

  const revisions = new Revisions(shards)
  const eventParts = {
    ...parts,
    battles,
    queue,
    delivery,
    revisions,
    pairGuilds,
    announces: endpoint !== null,
  }
  queue.start([
    ...battleJobs(parts, battles),
    ...holdJobs(parts, battles),
    ...rankingJobs(shards, boards),
    webhookJob(parts, endpoint),
    ...eventJobs(eventParts, endpoint),
    ...erasureJobs({ shards, rules, settings }),
    giftJob(parts, onGrant),
    correctionJob({ shards, rules, ...studio }),
    ...retentionJobs(settings.keepLogsMs),
  ])
  shutdown.add(() => queue.stop())
  for (const shard of shards.all)
    tasks.every('the survey', SURVEY_MS, () => survey(shard, queue.kinds, metrics))
  startResolver(parts)
  visits.start(tasks)
  return {
    ...eventParts,
    events,
    shardHealth,
    erasureNews,
    settings,
    redis,
    mutex,
    ...studio,
    postings,
    rankings,
  }
}

async function listen(
  services: Services,
  tickets: Tickets,
  shutdown: ShutdownStack,
  devSite?: OpenSite,
): Promise<number> {
  const { settings, tasks } = services
  const playerLimits = new PlayerLimits(settings.connectionsPerPlayer)
  tasks.every('forgetting players', 5000, async () => playerLimits.forgetIdle())
  const playParts = { ...services, tickets, playerLimits }
  const spectators = new Spectators(new Feed(services), tickets, settings)
  hideErasedPlayers(services, spectators.feed)
  const gateway = new Gateway(services, {
    ...spectators.routes,
    '/v1/play': { role: 'player', open: (peer, query) => new PlaySession(peer, battleIn(query), playParts) },
  })

  const checkReady = async (): Promise<void> => {
    if (gateway.draining) throw new LasthitError('draining', 'This node is stopping.')
    await checkStores(services)
  }
  const open = spectatorSite(spectators, devSite?.(services)).route('/', consoleSite())
  const app = createApp(services, apiRoutes(services), open, checkReady)

  const transport = settings.transport === 'uws' ? listenUws : listenWs
  const listening = await transport({
    ...settings,
    fetch: gateway.front(app.fetch),
    accept: (socket, upgrade) => gateway.accept(socket, upgrade),
  })
  shutdown.add(() => listening.close())
  shutdown.add(() => gateway.drain(settings.drainMs))
  return listening.port
}
