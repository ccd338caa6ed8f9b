import type { EventRanking } from '../../protocol/feed.js'
import type { Ranking } from '../rankings/rankings.js'
import { Lag } from './lag.js'
import type { Names } from './names.js'
import type { FeedParts } from './parts.js'

const MAX_EVENTS = 3
const TOP_PLAYERS = 10
const TOP_GUILDS = 5

interface Board {
  readonly lag: Lag<[players: Ranking, guilds: Ranking]>
  shown: [players: Ranking, guilds: Ranking] | null
  reading: boolean
}

/** The rankings that the lobby shows. They are read in the background, since one may take seconds to rebuild. */
export class Standings {
  readonly #parts: FeedParts
  #boards = new Map<string, Board>()

  constructor(parts: FeedParts) {
    this.#parts = parts
  }

  /** What is known of the first few of these events. It also asks for them again, for the next call. */
  of(events: readonly string[], names: Names): EventRanking[] {
    const blank = (): Board => ({
      lag: new Lag(this.#parts.settings.spectatorDelayMs),
      shown: null,
      reading: false,
    })
    const wanted = [...new Set(events)].slice(0, MAX_EVENTS).sort()
    this.#boards = new Map(wanted.map((event) => [event, this.#boards.get(event) ?? blank()]))
    return [...this.#boards].flatMap(([event, board]) => {
      if (!board.reading) this.#parts.tasks.run('the lobby’s rankings', this.#read(event, board), { event })
      if (!board.shown) return []
      const [players, guilds] = board.shown
      return {
        event,
        players: players.ranks.map(({ rank, id, total }) => ({ rank, id, name: names.of(id), total })),
        guilds: guilds.ranks.map(({ rank, id, total }) => ({ rank, id, name: id, total })),
      }
    })
  }

  async #read(event: string, board: Board): Promise<void> {
    const { rankings } = this.#parts
    board.reading = true
    try {
      const tops = [
        rankings.top(event, 'players', TOP_PLAYERS),
        rankings.top(event, 'guilds', TOP_GUILDS),
      ] as const
      board.shown = board.lag.pass(await Promise.all(tops))
    } finally {
      board.reading = false
    }
  }
}
