import { sql } from 'kysely'
import type { ShownLeague } from '../../../protocol/league-feed.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Shards } from '../../../store/mysql/shards.js'
import { NOW_MS } from '../../../store/mysql/tables.js'
import type { EventBoards } from '../boards/event-boards.js'
import { Recent } from '../boards/recent.js'
import { progressOf } from '../describe.js'
import { type EventState, readEvent, STATE_COLUMNS } from '../event-rows.js'
import { nextRoundOf, readLastRound, selectMatches, selectRound } from './round-rows.js'

const MAX_LEAGUES = 3
const MAX_ROWS = 8
const SHOW_CLOSED_MS = 24 * 60 * 60 * 1000

/** What stays the same until the event changes. */
interface Facts extends Pick<ShownLeague, 'guilds' | 'table' | 'round' | 'pairingCount' | 'pairings'> {
  /** The latest round, the next one and the close, in order. */
  readonly moments: readonly { round: number | null; at: number }[]
}

/** Reads what the lobby shows of the leagues that close soonest or, with none running, of the last that closed. */
export class ShownLeagues {
  readonly #shards: Shards
  readonly #boards: EventBoards
  readonly #facts = new Recent<Facts>(Number.POSITIVE_INFINITY)

  constructor(shards: Shards, boards: EventBoards) {
    this.#shards = shards
    this.#boards = boards
  }

  /** Leaves out those of a shard that is down, which the lobby reports itself. */
  async read(): Promise<ShownLeague[]> {
    const lists = await Promise.allSettled(this.#shards.all.map(listLeagues))
    const all = lists
      .flatMap((list) => (list.status === 'fulfilled' ? list.value : []))
      .sort((a, b) => a.closesAt - b.closesAt)
    const running = all.filter(({ status }) => status !== 'closed').slice(0, MAX_LEAGUES)
    return Promise.all((running.length > 0 ? running : all.slice(-1)).map((event) => this.#show(event)))
  }

  async #show(event: EventState): Promise<ShownLeague> {
    const { id, changes, leagueChanges, now } = event
    const { moments, ...facts } = await this.#facts.get(id, `${changes} ${leagueChanges}`, () =>
      this.#readFacts(event),
    )
    const next = moments.find(({ at }) => at > now && at <= event.closesAt)
    const countdown = next ? { round: next.round, inMs: next.at - now } : null
    return { event: id, status: progressOf(event).status, countdown, ...facts }
  }

  async #readFacts(event: EventState): Promise<Facts> {
    const { id, closesAt } = event
    const home = this.#shards.of(id)
    const table = await this.#boards.table(event)
    const last = await readLastRound(home, id)
    const round = last && (await home.use((db) => selectRound(db, id, last.round)))
    const matches = last ? await home.use((db) => selectMatches(db, id, last.round)) : []
    const next = await nextRoundOf(home, await readEvent(this.#shards, id))
    return {
      guilds: table.length,
      table: table.slice(0, MAX_ROWS).map(({ rank, guild, wins, draws, losses, points }) => {
        return { rank, guild, wins, draws, losses, points }
      }),
      round: round?.round ?? null,
      pairingCount: matches.length,
      pairings: matches.slice(0, MAX_ROWS).map((match) => ({
        guilds: match.away === null ? [match.home] : [match.home, match.away],
        battle: round?.status === 'paired' ? match.battle : null,
        winner: match.result === 'home' || match.result === 'away' ? match[match.result] : null,
      })),
      moments: [
        ...(round?.starts_at ? [{ round: round.round, at: round.starts_at }] : []),
        ...(next ? [{ round: next.round, at: next.scheduledAt }] : []),
        { round: null, at: closesAt },
      ],
    }
  }
}

function listLeagues(shard: Shard): Promise<EventState[]> {
  return shard.read((db) =>
    db
      .selectFrom('lasthit_events')
      .select(STATE_COLUMNS)
      .where('closes_at', '>', sql<number>`${NOW_MS} - ${SHOW_CLOSED_MS}`)
      .where('is_league', '=', 1)
      .orderBy(sql`IF(status = 'closed', -closes_at, NULL)`)
      .orderBy('closes_at')
      .limit(MAX_LEAGUES)
      .execute(),
  )
}
