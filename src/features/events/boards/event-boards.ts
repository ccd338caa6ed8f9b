import type { Shards } from '../../../store/mysql/shards.js'
import type { Span } from '../../rankings/boards.js'
import { type Ranking, type Rankings, rankingOf } from '../../rankings/rankings.js'
import type { BoardKind } from '../../rankings/tables.js'
import { countRanks, selectRanks } from '../closing/rank-rows.js'
import { tallyOf } from '../closing/rewards.js'
import type { Entry } from '../counted-results.js'
import type { EventDirectory } from '../directory.js'
import { readDisqualified } from '../disqualifications.js'
import type { EventState } from '../event-rows.js'
import { readTable, type Standing } from '../league/table.js'
import { type Corrections, correctedPlayers, readCorrections, readGuildBoard } from './corrections.js'
import { Recent } from './recent.js'

const LIVE_MS = 1000

/**
 * Every event's boards. A defined one shows its frozen ranks once it has some, and before that its running totals
 * less what does not count. Any other shows its running totals as they are.
 */
export class EventBoards {
  readonly #shards: Shards
  readonly #directory: EventDirectory
  readonly #live: Rankings
  readonly #corrections = new Recent<Corrections>(LIVE_MS)
  readonly #guilds = new Recent<Entry[]>(LIVE_MS)
  readonly #tables = new Recent<Standing[]>(Number.POSITIVE_INFINITY)

  constructor(shards: Shards, directory: EventDirectory, live: Rankings) {
    this.#shards = shards
    this.#directory = directory
    this.#live = live
  }

  top(event: string, kind: BoardKind, limit: number, offset = 0): Promise<Ranking> {
    return this.#read(event, kind, { before: -offset, after: offset + limit - 1 })
  }

  /** Has no ranks if the player or guild has none. */
  around(event: string, kind: BoardKind, id: string, neighbours: number): Promise<Ranking> {
    return this.#read(event, kind, { id, before: neighbours, after: neighbours })
  }

  /** A league's whole table. */
  table({ id, closesAt, changes, leagueChanges }: EventState): Promise<Standing[]> {
    const home = this.#shards.of(id)
    return this.#tables.get(id, `${changes} ${leagueChanges}`, async () =>
      readTable(home, { event: id, closesAt, disqualified: await readDisqualified(home, id) }),
    )
  }

  async #read(id: string, kind: BoardKind, span: Span): Promise<Ranking> {
    const event = await this.#directory.find(id)
    if (!event) return this.#live.read({ event: id, kind }, span)
    const ranking = await (event.tally === null
      ? this.#running(event, kind, span)
      : this.#frozen(event, kind, span))
    return { ...ranking, final: event.status !== 'open' }
  }

  async #running(event: EventState, kind: BoardKind, span: Span): Promise<Ranking> {
    const { id, changes } = event
    const key = `${changes} ${event.now < event.closesAt}`
    const corrections = await this.#corrections.get(id, key, () => readCorrections(this.#shards, event))
    if (kind === 'players')
      return this.#live.read({ event: id, kind }, { ...span, corrected: correctedPlayers(corrections) })
    const guilds = await this.#guilds.get(id, key, () => readGuildBoard(this.#shards, id, corrections))
    const centre = span.id === undefined ? 0 : guilds.findIndex((guild) => guild.id === span.id)
    const first = Math.max(0, centre - span.before)
    const rows = centre === -1 ? [] : guilds.slice(first, centre + span.after + 1)
    return rankingOf(
      guilds.length,
      rows.map((row, index) => ({ rank: first + index + 1, ...row })),
    )
  }

  #frozen(event: EventState, kind: BoardKind, { id, before, after }: Span): Promise<Ranking> {
    const key = tallyOf(event)
    return this.#shards.of(event.id).use(async (db) => {
      const centre = id === undefined ? 1 : (await selectRanks(db, key, kind, { ids: [id] }))[0]?.rank
      const rows = centre
        ? await selectRanks(db, key, kind, { first: centre - before, last: centre + after })
        : []
      return rankingOf(await countRanks(db, key, kind), rows)
    })
  }
}
