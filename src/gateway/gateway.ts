import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Settings } from '../runtime/settings.js'
import type { Tasks } from '../runtime/tasks.js'
import { refuseLargeHead } from './http-head.js'
import { Peer, type PeerParts, type Session } from './peer.js'
import type { Fetch, Socket, SocketListener, Upgrade } from './transports/transport.js'

const POLL_MS = 500
const DRAIN_STEP_MS = 100
const LEAST_PER_DRAIN_STEP = 50
/** A node whose readiness was asked for this lately is taken to be behind a load balancer. */
const BALANCED_MS = 60_000
/** On a full node, a socket that has not joined in this time gives its place to a new one. */
const STRANGER_MS = 1000

/** One WebSocket path. */
export interface SocketRoute {
  readonly role: 'player' | 'spectator'
  open(peer: Peer, query: URLSearchParams): Session
}

export function battleIn(query: URLSearchParams): string {
  const schema = z.object({ battle: z.string('the URL needs ?battle= and an ID').pipe(idSchema) })
  return parseOrThrow(schema, { battle: query.get('battle') }, 'bad_message').battle
}

export interface GatewayParts {
  readonly settings: Pick<Settings, 'connectionsPerNode' | 'joinTimeoutMs'>
  readonly metrics: Metrics
  readonly tasks: Tasks
}

/** All the WebSockets of a node, and how it leaves service. */
export class Gateway {
  readonly #parts: GatewayParts
  readonly #peerParts: PeerParts
  readonly #routes: ReadonlyMap<string, SocketRoute>
  readonly #peers = new Map<Peer, SocketRoute>()
  /** Oldest first. Those that have been admitted are taken out at the next poll. */
  readonly #strangers = new Set<Peer>()
  #stage: 'serving' | 'unready' | 'leaving' = 'serving'
  #probedAt = Number.NEGATIVE_INFINITY

  constructor(parts: GatewayParts, routes: Record<string, SocketRoute>) {
    this.#parts = parts
    this.#peerParts = { ...parts, joinTimeoutMs: parts.settings.joinTimeoutMs }
    this.#routes = new Map(Object.entries(routes))
    parts.tasks.every('heartbeats', POLL_MS, async () => {
      const now = performance.now()
      for (const peer of this.#peers.keys()) peer.poll(now)
      for (const peer of this.#strangers) if (peer.admitted) this.#strangers.delete(peer)
    })
  }

  get draining(): boolean {
    return this.#stage !== 'serving'
  }

  /** What every HTTP request passes on its way to `fetch`, on either transport. */
  front(fetch: Fetch): Fetch {
    return async (request) => {
      if (new URL(request.url).pathname === '/readyz') this.#probedAt = performance.now()
      const response = refuseLargeHead(request) ?? (await fetch(request))
      // So that no client sends its next request into a connection that is about to go.
      if (this.draining) response.headers.set('connection', 'close')
      return response
    }
  }

  accept(socket: Socket, { url, subprotocol }: Upgrade): SocketListener {
    const { settings, metrics } = this.#parts
    const peer = new Peer(socket, subprotocol, this.#peerParts, this.#forget)
    const [path = '', ...query] = url.split('?')
    const route = this.#routes.get(path)
    try {
      if (!route)
        throw new LasthitError('bad_message', `Connect to one of ${[...this.#routes.keys()].join(', ')}.`)
      if (this.#stage === 'leaving') throw drainingError()
      if (this.#peers.size >= settings.connectionsPerNode) this.#makeRoom()
      peer.session = route.open(peer, new URLSearchParams(query.join('?')))
      this.#peers.set(peer, route)
      this.#strangers.add(peer)
      metrics.sockets.inc({ role: route.role })
    } catch (error) {
      peer.fail(error)
    }
    return peer
  }

  /**
   * Goes unready, and serves on for half the time if a load balancer has to notice, or it would send clients
   * straight back. Then it sends them away a few at a time, so that the next node meets no storm.
   */
  async drain(withinMs: number): Promise<void> {
    const deadline = performance.now() + withinMs
    this.#stage = 'unready'
    if (performance.now() - this.#probedAt < BALANCED_MS) await sleep(withinMs / 2)
    this.#stage = 'leaving'
    while (this.#peers.size > 0) {
      const stepsLeft = Math.max(1, (deadline - performance.now()) / DRAIN_STEP_MS)
      const perStep = Math.max(LEAST_PER_DRAIN_STEP, this.#peers.size / stepsLeft)
      for (const peer of [...this.#peers.keys()].slice(0, Math.ceil(perStep))) peer.fail(drainingError())
      await sleep(DRAIN_STEP_MS)
    }
  }

  /** Without this, anyone could fill a node with sockets that hold no ticket. */
  #makeRoom(): void {
    const full = new LasthitError('node_full', 'This node is full.')
    for (const peer of this.#strangers) {
      if (performance.now() - peer.openedAt < STRANGER_MS) break
      if (peer.admitted) continue
      peer.fail(full)
      return
    }
    throw full
  }

  readonly #forget = (peer: Peer): void => {
    const route = this.#peers.get(peer)
    if (route) this.#parts.metrics.sockets.dec({ role: route.role })
    this.#peers.delete(peer)
    this.#strangers.delete(peer)
  }
}

function drainingError(): LasthitError {
  return new LasthitError('draining', 'This node is stopping. Connect again.')
}
