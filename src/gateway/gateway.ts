import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Settings } from '../runtime/settings.js'
import type { Tasks } from '../runtime/tasks.js'
import { Peer, type PeerParts, type Session } from './peer.js'
import type { Socket, SocketListener, Upgrade } from './transports/transport.js'

const POLL_MS = 500
const DRAIN_STEP_MS = 100
const LEAST_PER_DRAIN_STEP = 50

/** One WebSocket path. */
export interface Door {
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

/** All the WebSockets of a node. */
export class Gateway {
  readonly #parts: GatewayParts
  readonly #peerParts: PeerParts
  readonly #doors: ReadonlyMap<string, Door>
  readonly #peers = new Map<Peer, Door>()
  #draining = false

  constructor(parts: GatewayParts, doors: Record<string, Door>) {
    this.#parts = parts
    this.#peerParts = { ...parts, joinTimeoutMs: parts.settings.joinTimeoutMs }
    this.#doors = new Map(Object.entries(doors))
    parts.tasks.every('heartbeats', POLL_MS, async () => {
      const now = performance.now()
      for (const peer of this.#peers.keys()) peer.poll(now)
    })
  }

  get draining(): boolean {
    return this.#draining
  }

  accept(socket: Socket, { url, compact }: Upgrade): SocketListener {
    const { settings, metrics } = this.#parts
    const peer = new Peer(socket, compact, this.#peerParts, this.#forget)
    const [path = '', ...query] = url.split('?')
    const door = this.#doors.get(path)
    try {
      if (!door)
        throw new LasthitError('bad_message', `Connect to one of ${[...this.#doors.keys()].join(', ')}.`)
      if (this.#draining) throw drainingError()
      if (this.#peers.size >= settings.connectionsPerNode)
        throw new LasthitError('node_full', 'This node is full.')
      peer.session = door.open(peer, new URLSearchParams(query.join('?')))
      this.#peers.set(peer, door)
      metrics.sockets.inc({ role: door.role })
    } catch (error) {
      peer.fail(error)
    }
    return peer
  }

  /** Refuses new sockets, and sends the others away a few at a time, so that the next node meets no storm. */
  async drain(withinMs: number): Promise<void> {
    this.#draining = true
    const perStep = Math.max(LEAST_PER_DRAIN_STEP, this.#peers.size / Math.max(1, withinMs / DRAIN_STEP_MS))
    while (this.#peers.size > 0) {
      for (const peer of [...this.#peers.keys()].slice(0, Math.ceil(perStep))) peer.fail(drainingError())
      await sleep(DRAIN_STEP_MS)
    }
  }

  readonly #forget = (peer: Peer): void => {
    const door = this.#peers.get(peer)
    if (door) this.#parts.metrics.sockets.dec({ role: door.role })
    this.#peers.delete(peer)
  }
}

function drainingError(): LasthitError {
  return new LasthitError('draining', 'This node is stopping. Connect again.')
}
