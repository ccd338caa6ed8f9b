import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Summary } from '../../engine/summary.js'
import type { LobbyFilter, SearchField } from '../../protocol/lobby.js'

/** Up to the start of a match within one JSON string. */
const IN_STRING = String.raw`(?:[^"\\]|\\.)*?`

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

function matches(column: string, pattern: string): RawBuilder<SqlBool> {
  return sql`CONVERT(${sql.ref(column)} USING utf8mb4) REGEXP ${`(?i)${pattern}`}`
}

/**
 * A lobby's filter, as conditions on a row of `lasthit_battles`. A summary is read as text, because MySQL's JSON
 * functions fail on a name that was cut through an emoji.
 */
export class Search {
  readonly #filter: LobbyFilter
  readonly #text: string

  constructor(filter: LobbyFilter) {
    this.#filter = filter
    this.#text = filter.search?.toWellFormed() ?? ''
  }

  get fought(): boolean {
    return this.#filter.fought === true
  }

  get narrows(): boolean {
    return this.#text !== '' || this.fought
  }

  /** A player who had joined by `until` and is searched for, an exact match first; else null. */
  player(until: number | null): RawBuilder<string | null> {
    if (!this.#looksAt('player')) return sql`NULL`
    const pattern = escaped(this.#text)
    return sql`(SELECT player_id FROM lasthit_sightings
      WHERE battle_id = lasthit_battles.id AND name IS NOT NULL AND seen_at <= ${until ?? Number.MAX_SAFE_INTEGER}
        AND (${matches('name', pattern)} OR ${matches('player_id', pattern)})
      ORDER BY name = ${this.#text} OR player_id = ${this.#text} DESC, LENGTH(name), player_id LIMIT 1)`
  }

  /** Whether it is found by something that never changes, and so gives nothing away on a delayed feed. */
  byFixedFacts(until: number | null): RawBuilder<SqlBool> {
    if (this.#text === '') return sql`TRUE`
    const pattern = escaped(this.#text)
    const conditions = [
      this.#looksAt('battle') && sql`${matches('id', pattern)} OR ${matches('rules', pattern)}`,
      this.#looksAt('event') && matches('event', pattern),
      this.#looksAt('guild') && matches('definition', `\\{"id":"${this.#inJson}${IN_STRING}","players":`),
      this.#looksAt('player') && sql`${this.player(until)} IS NOT NULL`,
    ].filter((condition) => condition !== false)
    return sql`(${sql.join([sql`FALSE`, ...conditions], sql` OR `)})`
  }

  /** Whether the battle as it is now could be listed. `accepts` decides, from what spectators may see of it. */
  condition(until: number | null): RawBuilder<SqlBool> {
    const named = this.#looksAt('boss') ? matches('summary', `^\\{"name":"${this.#inJson}`) : sql`FALSE`
    const running = this.fought ? matches('summary', '"online":[1-9].*"paused":false') : sql`TRUE`
    return sql`(${running} AND (${named} OR ${this.byFixedFacts(until)}))`
  }

  accepts(shown: Summary | null, byFixedFacts: boolean): boolean {
    if (this.fought && (!shown || shown.online === 0 || shown.clock.paused)) return false
    return (
      byFixedFacts || (this.#looksAt('boss') && new RegExp(escaped(this.#text), 'iu').test(shown?.name ?? ''))
    )
  }

  get #inJson(): string {
    return IN_STRING + escaped(JSON.stringify(this.#text).slice(1, -1))
  }

  #looksAt(field: SearchField): boolean {
    return this.#text !== '' && (this.#filter.by ?? field) === field
  }
}
