import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Summary } from '../../engine/summary.js'
import { ActivityTracker } from '../../protocol/activity.js'
import type { LobbyFilter, SearchField } from '../../protocol/lobby.js'
import type { Db } from '../../store/mysql/tables.js'

/** Up to the start of a match within one JSON string. */
const IN_STRING = String.raw`(?:[^"\\]|\\.)*?`
/** The end of a definition. The config comes before the teams, so nothing of it is in here. */
const TEAMS = sql`SUBSTRING_INDEX(definition, '"teams":[', -1)`
const GUILDS_PER_SHARD = 100

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

function escapedAsJson(text: string): string {
  return escaped(JSON.stringify(text).slice(1, -1))
}

function matches(column: string | RawBuilder<unknown>, pattern: string): RawBuilder<SqlBool> {
  return sql`CONVERT(${typeof column === 'string' ? sql.ref(column) : column} USING utf8mb4) REGEXP ${`(?i)${pattern}`}`
}

/**
 * A lobby's filter, as conditions on a row of `lasthit_battles`. A summary is read as text, because MySQL's JSON
 * functions fail on a name that was cut through an emoji.
 */
export class Search {
  readonly activity = new ActivityTracker()
  readonly #filter: LobbyFilter
  readonly #text: string

  constructor(filter: LobbyFilter) {
    this.#filter = filter
    this.#text = filter.search ?? ''
  }

  get fought(): boolean {
    return this.#filter.fought === true
  }

  get narrows(): boolean {
    return this.#text !== '' || this.fought
  }

  get looksForGuilds(): boolean {
    return this.#looksAt('guild')
  }

  /** The IDs of one shard's guilds that are found by name. The shortest come first, so an exact match is kept. */
  async readGuilds(db: Db): Promise<string[]> {
    const rows = await db
      .selectFrom('lasthit_guilds')
      .select('guild_id')
      .where(matches('name', escaped(this.#text)))
      .orderBy(sql`LENGTH(name)`)
      .orderBy('guild_id')
      .limit(GUILDS_PER_SHARD)
      .execute()
    return rows.map((row) => row.guild_id)
  }

  /** The players of these battles who are found by name or ID, the shortest names first. */
  readPlayers(
    db: Db,
    battles: readonly string[],
    limit: number,
  ): Promise<{ id: string; name: string | null }[]> {
    const pattern = escaped(this.#text)
    return db
      .selectFrom('lasthit_sightings')
      .select(['player_id as id', 'name'])
      .distinct()
      .where('battle_id', 'in', battles)
      .where('name', 'is not', null)
      .where((eb) => eb.or([matches('name', pattern), matches('player_id', pattern)]))
      .orderBy(sql`LENGTH(name)`)
      .orderBy('player_id')
      .limit(limit)
      .execute()
  }

  /** A player who was seated by `until` and is searched for, an exact match first; else null. */
  player(until: number | null): RawBuilder<string | null> {
    if (!this.#looksAt('player')) return sql`NULL`
    const pattern = escaped(this.#text)
    return sql`(SELECT player_id FROM lasthit_sightings
      WHERE battle_id = lasthit_battles.id AND name IS NOT NULL AND seated_at <= ${until ?? Number.MAX_SAFE_INTEGER}
        AND (${matches('name', pattern)} OR ${matches('player_id', pattern)})
      ORDER BY name = ${this.#text} OR player_id = ${this.#text} DESC, LENGTH(name), player_id LIMIT 1)`
  }

  /** Whether it is found by something that never changes, and so gives nothing away on a delayed feed. */
  byFixedFacts(until: number | null, guilds: readonly string[]): RawBuilder<SqlBool> {
    if (this.#text === '') return sql`TRUE`
    const pattern = escaped(this.#text)
    const teamIds = [this.#inJson + IN_STRING, ...guilds.map((id) => `(?-i:${escapedAsJson(id)})`)]
    const conditions = [
      this.#looksAt('battle') && sql`${matches('id', pattern)} OR ${matches('rules', pattern)}`,
      this.#looksAt('event') && matches('event', pattern),
      this.#looksAt('guild') && matches(TEAMS, `\\{"id":"(?:${teamIds.join('|')})","players":`),
      this.#looksAt('player') && sql`${this.player(until)} IS NOT NULL`,
    ].filter((condition) => condition !== false)
    return sql`(${sql.join([sql`FALSE`, ...conditions], sql` OR `)})`
  }

  /** Whether the battle as it is now could be listed. `accepts` decides, from what spectators may see of it. */
  condition(until: number | null, guilds: readonly string[]): RawBuilder<SqlBool> {
    const named = this.#looksAt('boss') ? matches('summary', `^\\{"name":"${this.#inJson}`) : sql`FALSE`
    const running = this.fought ? matches('summary', '"online":[1-9].*"paused":false') : sql`TRUE`
    return sql`(${running} AND (${named} OR ${this.byFixedFacts(until, guilds)}))`
  }

  accepts(shown: Summary | null, byFixedFacts: boolean): boolean {
    if (this.fought && (!shown || shown.online === 0 || shown.clock.paused)) return false
    return (
      byFixedFacts || (this.#looksAt('boss') && new RegExp(escaped(this.#text), 'iu').test(shown?.name ?? ''))
    )
  }

  get #inJson(): string {
    return IN_STRING + escapedAsJson(this.#text)
  }

  #looksAt(field: SearchField): boolean {
    return this.#text !== '' && (this.#filter.by ?? field) === field
  }
}
