import type { Summary } from '../../engine/summary.js'
import type { EventRanking, Figures, LobbyBattle } from '../../protocol/feed.js'
import { Lag } from './lag.js'
import { type LobbyRow, MAX_LIVE, MAX_RECENT, readLobbyRows } from './lobby-rows.js'
import { Names } from './names.js'
import { type FeedParts, horizon } from './parts.js'
import { Standings } from './standings.js'

/** Beyond these, scheduled battles only get the places that running ones leave. */
const PLACES_FOR_UPCOMING = 24
const ORDER: readonly LobbyBattle['status'][] = ['active', 'scheduled', 'parked', 'ended']

export interface Listed {
  readonly battles: LobbyBattle[]
  readonly rankings: EventRanking[]
  readonly partial: boolean
}

/** Reads all that the lobby shows, and holds back what is newer than the delay. */
export class Listing {
  readonly #parts: FeedParts
  readonly #names: Names
  readonly #standings: Standings
  #lags = new Map<string, Lag<Summary>>()

  constructor(parts: FeedParts) {
    this.#parts = parts
    this.#names = new Names(parts)
    this.#standings = new Standings(parts)
  }

  async read(): Promise<Listed> {
    const { shards, settings, tasks } = this.#parts
    const delayMs = settings.spectatorDelayMs
    const until = horizon(this.#parts)
    const results = await Promise.allSettled(
      shards.all.map((shard) => shard.read((db) => readLobbyRows(db, delayMs > 0 ? until : null))),
    )
    const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
    if (failures.length === results.length) throw failures[0]
    for (const failure of failures) tasks.report('the lobby', failure)

    const rows = results
      .flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
      .sort((a, b) => b.startsAt - a.startsAt)
    const started = rows.filter((row) => !row.outcome && row.startsAt <= until)
    const upcoming = rows.filter((row) => !row.outcome && row.startsAt > until).reverse()
    const kept = Math.min(upcoming.length, PLACES_FOR_UPCOMING)
    const live = [...started.slice(0, MAX_LIVE - kept), ...upcoming].slice(0, MAX_LIVE)
    const recent = rows.filter((row) => row.outcome).slice(0, MAX_RECENT)
    this.#lags = new Map(live.map(({ id }) => [id, this.#lags.get(id) ?? new Lag(delayMs)]))
    await this.#names.learn(recent.map(({ id }) => id))
    const battles = [...live, ...recent]
      .map((row) => this.#describe(row, until))
      .sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
    const events = battles.flatMap(({ event }) => event ?? [])
    return { battles, rankings: this.#standings.of(events, this.#names), partial: failures.length > 0 }
  }

  #describe(row: LobbyRow, until: number): LobbyBattle {
    const { id, rules, event, outcome } = row
    const summary = outcome ? row.summary : this.#lags.get(id)?.pass(row.summary)
    const figures = summary ? figuresOf(summary, outcome || row.parked ? null : until) : null
    const started = (figures?.clock.timeMs ?? until - row.startsAt) >= 0
    const status = outcome ? 'ended' : row.parked ? 'parked' : started ? 'active' : 'scheduled'
    const winnerName = outcome?.winner ? this.#names.of(outcome.winner, id) : null
    return { id, rules, event, status, figures, outcome, winnerName }
  }
}

/** A summary's clock stands at its last segment, so a running one is moved on to `now`. */
function figuresOf(
  { name, hp, maxHp, teams, players, online, clock, endsAt }: Summary,
  now: number | null,
): Figures {
  const timeMs =
    now === null || endsAt === null ? clock.timeMs : clock.deadlineMs - Math.max(0, Date.parse(endsAt) - now)
  return { name, hp, maxHp, teams, players, online, clock: { ...clock, timeMs } }
}
