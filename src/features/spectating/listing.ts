import type { Summary } from '../../engine/summary.js'
import type { ActivityTracker } from '../../protocol/activity.js'
import type { Figures, LobbyBattle, LobbyPage } from '../../protocol/feed.js'
import { MAX_LIVE, MAX_RECENT } from '../../protocol/lobby.js'
import type { Work } from '../../store/mysql/shard.js'
import { DelayedSummaries } from './delayed-summaries.js'
import { type LobbyRow, readLobbyRows } from './lobby-rows.js'
import { Names } from './names.js'
import { type FeedParts, horizon } from './parts.js'
import { clockAt } from './running-clock.js'
import type { Search } from './search.js'
import { Standings } from './standings.js'

/** Beyond these, scheduled battles only get the places that running ones leave. */
const PLACES_FOR_UPCOMING = 24
const ORDER: readonly LobbyBattle['status'][] = ['active', 'scheduled', 'parked', 'ended']

export type Listed = Pick<LobbyPage, 'battles' | 'rankings' | 'partial' | 'more'>

interface ShownRow extends LobbyRow {
  readonly shown: Summary | null
}

/** Those where players act come first, so that full but idle ones can't push them off a page. */
function sortByFighting(rows: ShownRow[], activity: ActivityTracker): void {
  const now = performance.now()
  activity.observe(
    rows.map(({ id, shown }) => ({ id, figures: shown })),
    now,
  )
  const fought = ({ id }: ShownRow): number => Number(activity.isRecent(id, now))
  rows.sort((a, b) => fought(b) - fought(a) || (b.shown?.online ?? 0) - (a.shown?.online ?? 0))
}

/** Reads all that the lobby shows, and holds back what is newer than the delay. */
export class Listing {
  readonly #parts: FeedParts
  readonly #names: Names
  readonly #standings: Standings
  readonly #summaries: DelayedSummaries

  constructor(parts: FeedParts) {
    this.#parts = parts
    this.#names = new Names(parts)
    this.#standings = new Standings(parts, this.#names)
    this.#summaries = new DelayedSummaries(parts.settings.spectatorDelayMs)
  }

  forget(players: readonly string[]): void {
    this.#names.clear()
    this.#standings.forget(players)
  }

  async read(search: Search): Promise<Listed> {
    const until = horizon(this.#parts)
    const { rows, partial } = await this.#readRows(search, until)
    const open = rows.filter((row) => !row.outcome).sort((a, b) => b.startsAt - a.startsAt)
    if (search.fought) sortByFighting(open, search.activity)
    const started = open.filter((row) => row.startsAt <= until)
    const upcoming = open.filter((row) => row.startsAt > until).reverse()
    const kept = Math.min(upcoming.length, PLACES_FOR_UPCOMING)
    const live = [...started.slice(0, MAX_LIVE - kept), ...upcoming].slice(0, MAX_LIVE)
    const recent = rows.filter((row) => row.outcome).sort((a, b) => b.closedAt - a.closedAt)
    const described = await Promise.all(
      [...live, ...recent.slice(0, MAX_RECENT)].map((row) => this.#describe(row, until)),
    )
    const battles = described
      .filter(({ status }) => !search.fought || status === 'active')
      .sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
    const rankings = search.narrows ? [] : this.#standings.of(battles.flatMap(({ event }) => event ?? []))
    return { battles, rankings, partial, more: open.length > live.length }
  }

  async #readRows(search: Search, until: number): Promise<{ rows: ShownRow[]; partial: boolean }> {
    // On a delayed feed a battle must not leave the results before spectators can see why.
    const also = search.narrows
      ? this.#summaries.idsWhere((shown) => search.accepts(shown, search.fought))
      : []
    const guilds = search.looksForGuilds ? await this.#scanShards((db) => search.readGuilds(db)) : null
    const wanted = {
      search,
      also,
      guilds: guilds?.found ?? [],
      horizon: this.#parts.settings.spectatorDelayMs > 0 ? until : null,
    }
    const battles = await this.#scanShards((db) => readLobbyRows(db, wanted))
    const rows = battles.found
      .map((row) => ({
        ...row,
        shown: row.outcome ? row.summary : this.#summaries.pass(row.id, row.summary),
      }))
      .filter(({ shown, byFixedFacts }) => search.accepts(shown, byFixedFacts))
    return { rows, partial: battles.partial || guilds?.partial === true }
  }

  /** It throws only if no shard answers. */
  async #scanShards<T>(work: Work<T[]>): Promise<{ found: T[]; partial: boolean }> {
    const { shards, tasks } = this.#parts
    const results = await Promise.allSettled(shards.all.map((shard) => shard.scan(work)))
    const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
    if (failures.length === results.length) throw failures[0]
    for (const failure of failures) tasks.report('the lobby', failure)
    const found = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
    return { found, partial: failures.length > 0 }
  }

  async #describe(row: ShownRow, until: number): Promise<LobbyBattle> {
    const { id, rules, event, outcome, shown, foundPlayer } = row
    const figures = shown && this.#figuresOf(row, shown, until)
    const started = (figures?.clock.timeMs ?? until - row.startsAt) >= 0
    const status = outcome ? 'ended' : row.parked ? 'parked' : started ? 'active' : 'scheduled'
    const waiting = !outcome && this.#parts.homeOf(id).outages.stalledSince !== null
    const winnerName = outcome?.winner ? await this.#names.of(outcome.winner, id) : null
    const found =
      foundPlayer === null ? null : { id: foundPlayer, name: await this.#names.of(foundPlayer, id) }
    return { id, rules, event, status, figures, outcome, winnerName, waiting, found }
  }

  #figuresOf({ id, outcome, parked }: LobbyRow, summary: Summary, until: number): Figures {
    const { name, hp, maxHp, teams, players, online, actions, clock, endsAt } = summary
    const zeroStamp = outcome || parked || endsAt === null ? null : Date.parse(endsAt) - clock.deadlineMs
    return {
      name,
      hp,
      maxHp,
      teams,
      players,
      online,
      actions,
      clock: clockAt(this.#parts, { id, clock, zeroStamp }, until),
    }
  }
}
