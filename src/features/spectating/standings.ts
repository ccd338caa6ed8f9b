import { unnamed } from '../../engine/anonymous.js'
import type { EventRanking } from '../../protocol/feed.js'
import { Lag } from './lag.js'
import type { Names } from './names.js'
import type { FeedParts } from './parts.js'

const MAX_EVENTS = 3
const TOP_PLAYERS = 10
const TOP_GUILDS = 5

interface Board {
  readonly lag: Lag<EventRanking>
  shown: EventRanking | null
  reading: boolean
}

/** The rankings that the lobby shows. They are read in the background, since one may take seconds to rebuild. */
export class Standings {
  readonly #parts: FeedParts
  readonly #names: Names
  #boards = new Map<string, Board>()

  constructor(parts: FeedParts, names: Names) {
    this.#parts = parts
    this.#names = names
  }

  /** What is known of the first few of these events. It also asks for them again, for the next call. */
  of(events: readonly string[]): EventRanking[] {
    const blank = (): Board => ({
      lag: new Lag(this.#parts.settings.spectatorDelayMs),
      shown: null,
      reading: false,
    })
    const wanted = [...new Set(events)].slice(0, MAX_EVENTS).sort()
    this.#boards = new Map(wanted.map((event) => [event, this.#boards.get(event) ?? blank()]))
    return [...this.#boards].flatMap(([event, board]) => {
      if (!board.reading) this.#parts.tasks.run('the lobby’s rankings', this.#read(event, board), { event })
      return board.shown ?? []
    })
  }

  /** The boards are replaced, so that a read which is under way is never shown. */
  forget(players: readonly string[]): void {
    for (const [event, { lag, shown }] of this.#boards) {
      const clean = shown && { ...shown, players: unnamed(shown.players, players) }
      this.#boards.set(event, { lag, shown: clean, reading: false })
    }
  }

  async #read(event: string, board: Board): Promise<void> {
    const { rankings } = this.#parts
    board.reading = true
    try {
      const [players, guilds] = await Promise.all([
        rankings.top(event, 'players', TOP_PLAYERS),
        rankings.top(event, 'guilds', TOP_GUILDS),
      ])
      const byIds = ({ ranks }: typeof players): EventRanking['players'] =>
        ranks.map(({ rank, id, total }) => ({ rank, id, name: id, total }))
      // Names are added after the delay, so that it holds none back.
      const due = board.lag.pass({ event, players: byIds(players), guilds: byIds(guilds) })
      const named = due?.players.map(async (row) => ({ ...row, name: await this.#names.of(row.id) }))
      board.shown = due && { ...due, players: await Promise.all(named ?? []) }
    } finally {
      board.reading = false
    }
  }
}
