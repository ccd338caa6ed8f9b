import { randomBytes } from 'node:crypto'
import { createApp } from './api/app.js'
import { apiRoutes } from './api/routes.js'
import type { Services } from './api/services.js'
import { spectatorSite } from './api/spectator-site.js'
import { Battles } from './battle/battles.js'
import { Closer } from './battle/closer.js'
import { CommitScheduler } from './battle/live/commit-scheduler.js'
import { RuleRunner } from './battle/live/rule-runner.js'
import type { BattleParts, ShardParts } from './battle/parts.js'
import { RuleBook } from './battle/rule-book.js'
import { Runaways } from './battle/runaways.js'
import { OutageWatch, PULSE_MS } from './battle/store/outage-watch.js'
import { SegmentWriter } from './battle/store/segment-writer.js'
import { Sightings } from './battle/store/sightings.js'
import { survey } from './battle/survey.js'
import { Sweeper } from './battle/sweeper.js'
import { Feed } from './feed/feed.js'
import { battleIn, Gateway } from './gateway/gateway.js'
import { PlaySession } from './gateway/play.js'
import { PlayerLimits } from './gateway/player-limits.js'
import { Spectators } from './gateway/spectators.js'
import { Tickets } from './gateway/tickets.js'
import { listenUws } from './gateway/transports/uws.js'
import { listenWs } from './gateway/transports/ws.js'
import { startResolver } from './guilds/xa/resolver.js'
import { Cashier } from './ledger/cashier.js'
import { Delivery } from './ledger/delivery.js'
import { Namespaces } from './mysql/namespaces.js'
import { Shards } from './mysql/shards.js'
import { Housekeeper } from './operator/housekeeper.js'
import type { ServerOptions } from './options.js'
import { LasthitError } from './protocol/errors.js'
import { openRankings } from './rankings/open.js'
import { Bus } from './redis/bus.js'
import { connectRedis } from './redis/connection.js'
import { Inbox } from './redis/inbox.js'
import { Mutex } from './redis/mutex.js'
import { ReplyCache } from './redis/reply-cache.js'
import { announceNode } from './reshard/presence.js'
import { Closers } from './runtime/closers.js'
import { createLogger } from './runtime/log.js'
import { Metrics } from './runtime/metrics.js'
import { readSettings, SETTING_NAMES, type Settings } from './runtime/settings.js'
import { Tasks } from './runtime/tasks.js'
import { Endpoint } from './webhooks/endpoint.js'
import { Notifier } from './webhooks/notifier.js'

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
export async function createServer(options: ServerOptions = {}): Promise<Server> {
  const settings = readSettings(SETTING_NAMES, options, process.env)
  const tickets = new Tickets(settings, options.verifyTicket)
  const closers = new Closers()
  try {
    const services = await openServices(options, settings, closers)
    const port = await openDoors(services, tickets, closers)
    const { host, transport } = settings
    const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}`
    const name = transport === 'uws' ? 'uWebSockets.js' : 'ws'
    services.log.info({ url, transport, shards: services.shards.all.length }, `listening on ${name}`)
    return { url, port, close: () => closers.run() }
  } catch (error) {
    await closers.run()
    throw error
  }
}

async function openServices(options: ServerOptions, settings: Settings, closers: Closers): Promise<Services> {
  const { shardOf, onGrant } = options
  const node = randomBytes(9).toString('base64url')
  const log = createLogger(settings.logLevel, options.logTo).child({ node })
  const rules = new RuleBook(options.rules)
  const endpoint = Endpoint.from(settings)

  const shards = new Shards(settings, shardOf)
  closers.add(() => shards.close())
  for (const outage of await shards.contact())
    log.warn({ reason: outage.message }, 'starting with a shard down')
  const redis = await connectRedis(settings)
  closers.add(() => redis.disconnect())
  const subscriber = await connectRedis(settings)
  closers.add(() => subscriber.disconnect())

  const metrics = new Metrics()
  closers.add(() => metrics.stop())
  const tasks = new Tasks(log)
  await announceNode(node, shards, tasks, closers)
  closers.add(() => tasks.finish(FINISH_MS))
  const bus = new Bus(redis, subscriber)
  tasks.every('the bus', 1000, () => bus.mend())
  const mutex = new Mutex(redis, metrics, tasks)
  const namespaces = new Namespaces()
  namespaces.watch(shards.all, tasks)
  const replies = new ReplyCache(redis, mutex, settings.replyCacheMs)
  const cashier = new Cashier({ shards, namespaces, replies, onGrant })
  const { ranker, rankings } = openRankings({ shards, namespaces, redis, mutex, tasks })
  const delivery = new Delivery({ shards, tasks, metrics, onGrant, ranker })
  const homes = shards.all.map((shard) => ({
    writer: new SegmentWriter(shard, metrics),
    outages: new OutageWatch(shard, redis),
  }))
  for (const { outages } of homes) tasks.every('the pulse', PULSE_MS, () => outages.pulse())
  const sightings = new Sightings(shards)
  closers.add(() => tasks.run('noting players', sightings.finish()))
  let serial = 0
  const parts: BattleParts = {
    node,
    nextSerial: () => ++serial,
    homeOf: (id) => homes[shards.map.indexOf(id)] as ShardParts,
    inbox: new Inbox(redis, node, bus.publishCommand),
    scheduler: new CommitScheduler(),
    runner: new RuleRunner(),
    runaways: new Runaways(),
    sightings,
    closer: new Closer({
      shards,
      mutex,
      bus,
      delivery,
      tasks,
      log,
      notifies: settings.webhookUrl !== undefined,
    }),
    ...{ rules, shards, bus, tasks, log, metrics },
  }
  const battles = new Battles(parts)
  closers.add(() => battles.finish(FINISH_MS))

  new Sweeper(parts, battles).start()
  startResolver(parts)
  sightings.start(tasks)
  const notifier = new Notifier(parts, endpoint)
  notifier.start()
  closers.add(() => notifier.stop())
  for (const shard of shards.all) new Housekeeper(shard, tasks, settings.keepLogsMs).start()
  for (const shard of shards.all) tasks.every('the survey', 5000, () => survey(shard, metrics))
  return { ...parts, settings, battles, redis, mutex, onGrant, cashier, rankings }
}

async function openDoors(services: Services, tickets: Tickets, closers: Closers): Promise<number> {
  const { settings, tasks, redis, shards } = services
  const playerLimits = new PlayerLimits(settings.connectionsPerPlayer)
  tasks.every('forgetting players', 5000, async () => playerLimits.forgetIdle())
  const playParts = { ...services, tickets, playerLimits }
  const spectators = new Spectators(new Feed(services), tickets, settings)
  const gateway = new Gateway(services, {
    ...spectators.doors,
    '/v1/play': { role: 'player', open: (peer, query) => new PlaySession(peer, battleIn(query), playParts) },
  })

  // One shard that is down holds up only its own battles, so it must not take every node out of service.
  const checkReady = async (): Promise<void> => {
    if (gateway.draining) throw new LasthitError('draining', 'This node is stopping.')
    await Promise.all([redis.ping(), Promise.any(shards.all.map((shard) => shard.ping()))]).catch((error) => {
      throw new LasthitError(
        'unavailable',
        error instanceof AggregateError ? 'No MySQL shard answers.' : 'Redis does not answer.',
      )
    })
  }
  const app = createApp(services, apiRoutes(services), spectatorSite(spectators), checkReady)

  const listen = settings.transport === 'uws' ? listenUws : listenWs
  const listening = await listen({
    ...settings,
    fetch: gateway.front(app.fetch),
    accept: (socket, upgrade) => gateway.accept(socket, upgrade),
  })
  closers.add(() => listening.close())
  closers.add(() => gateway.drain(settings.drainMs))
  return listening.port
}
