import { z } from 'zod'
import type { Feed } from '../features/spectating/feed.js'
import { LasthitError } from '../protocol/errors.js'
import { MAX_PAGES, MAX_SEARCH_CHARS, SEARCH_FIELDS } from '../protocol/lobby.js'
import { parseOrThrow } from '../protocol/values.js'
import type { Settings } from '../runtime/settings.js'
import { battleIn, type SocketRoute } from './gateway.js'
import type { Peer, Session } from './peer.js'
import type { Tickets } from './tickets.js'

type SpectatorSettings = Pick<Settings, 'publicSpectators' | 'connectionsPerNode'>

const watchQuerySchema = z.object({ details: z.stringbool().default(false) })

const lobbyQuerySchema = z.object({
  page: z.coerce.number().int().min(1).max(MAX_PAGES).default(1),
  search: z.string().trim().max(MAX_SEARCH_CHARS).default(''),
  by: z.enum(SEARCH_FIELDS).optional(),
  fought: z.stringbool().default(false),
})

/** Decides who may watch, and lets them in to the feed. */
export class Spectators {
  readonly feed: Feed
  readonly #tickets: Tickets
  readonly #settings: SpectatorSettings
  readonly #seated = new Set<Peer>()

  constructor(feed: Feed, tickets: Tickets, settings: SpectatorSettings) {
    this.feed = feed
    this.#tickets = tickets
    this.#settings = settings
  }

  get routes(): Record<string, SocketRoute> {
    const watch = (peer: Peer, query: URLSearchParams): Session => {
      const battle = battleIn(query)
      const { details } = parseOrThrow(watchQuerySchema, Object.fromEntries(query), 'bad_message')
      return this.#open(peer, battle, () => this.feed.watch(battle, peer, details))
    }
    const lobby = (peer: Peer, query: URLSearchParams): Session => {
      const { page, ...filter } = parseOrThrow(lobbyQuerySchema, Object.fromEntries(query), 'bad_message')
      return this.#open(peer, null, () => this.feed.lobby.enter(filter, page, peer))
    }
    return {
      '/v1/watch': { role: 'spectator', open: watch },
      '/v1/lobby': { role: 'spectator', open: lobby },
    }
  }

  /** A null battle asks to see all of them. */
  async admit(token: string | null | undefined, battle: string | null): Promise<void> {
    if (!this.#settings.publicSpectators) await this.#tickets.check(token, 'spectator', battle)
  }

  #open(peer: Peer, battle: string | null, enter: () => () => void): Session {
    let leave: (() => void) | undefined
    return {
      join: async ({ token }) => {
        await this.admit(token, battle)
        if (peer.gone) return
        // So that a crowd can't take the sockets that players need. A socket with no ticket holds no seat.
        if (this.#seated.size >= this.#settings.connectionsPerNode / 2)
          throw new LasthitError('node_full', 'This node has no room for more spectators.')
        this.#seated.add(peer)
        leave = enter()
      },
      act: () => {
        throw new LasthitError('bad_message', 'A spectator can’t act.')
      },
      end: () => {
        this.#seated.delete(peer)
        leave?.()
      },
    }
  }
}
