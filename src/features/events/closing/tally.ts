import { sql, type UpdateObject } from 'kysely'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Shards } from '../../../store/mysql/shards.js'
import { type Db, NOW_MS, type Tables } from '../../../store/mysql/tables.js'
import { existingGuilds } from '../../guilds/guilds.js'
import { readRostersAt } from '../../guilds/roster-history.js'
import { scanTotals } from '../../rankings/totals.js'
import { type Band, runsOf } from '../bands.js'
import {
  addShares,
  bestFirst,
  type Entry,
  PLAYERS_PER_COUNT,
  readShares,
  SCAN_MS,
  type Scope,
  type Share,
} from '../counted-results.js'
import { type StoredEvent, selectState } from '../event-rows.js'
import { readTable } from '../league/table.js'
import { deleteLeftovers, insertRanks, insertScores, rankScores, type TallyKey } from './rank-rows.js'

const GUILDS_PER_INSERT = 20

/**
 * Freezes the ranks of an event whose battles are all in. Each attempt writes rows of its own, and they count only
 * if the event has seen no change and no other attempt in the meantime.
 */
export async function freezeRanks(shards: Shards, event: StoredEvent, scope: Scope): Promise<void> {
  const { id, changes, definition } = event
  const home = shards.of(id)
  const key = { event_id: id, tally: changes + 1 }
  const begun = { changes: key.tally, tally: null, waiting_for: null }
  if (!(await home.use((db) => updateUnchanged(db, id, changes, begun)))) return

  const scores = new Map<string, Entry>()
  for await (const shares of scanShares(shards, scope)) {
    if ((await home.use((db) => selectState(db, id)))?.changes !== key.tally) return
    await insertScores(home, key, [...addShares(shares, 'player').values()])
    addShares(shares, 'guild', scores)
  }
  await rankScores(home, key)

  const real = await guildsAmong(shards, [...scores.keys()], scope.closesAt)
  const guilds = [...scores.values()]
    .filter((guild) => real.has(guild.id) && !scope.disqualified.guild.has(guild.id))
    .sort(bestFirst)
  await insertRanks(home, key, 'guilds', guilds)
  const table =
    definition.league &&
    (await readTable(home, scope)).map(({ guild, points }) => ({ id: guild, total: points, arrival: 0 }))
  if (table) await insertRanks(home, key, 'table', table)
  await freezeMembers(shards, key, scope, table ?? guilds, definition.rewards.guilds)

  await deleteLeftovers(home, key)
  const frozen = { tally: key.tally, frozen_at: sql<number>`COALESCE(frozen_at, ${NOW_MS})` }
  await home.use((db) => updateUnchanged(db, id, key.tally, frozen))
}

/** False if the event has had other changes since it was read, or has begun to pay. */
export async function updateUnchanged(
  db: Db,
  id: string,
  changes: number,
  values: UpdateObject<Tables, 'lasthit_events'>,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('lasthit_events')
    .set(values)
    .where((eb) => eb.and({ event_id: id, changes, status: 'open' }))
    .executeTakeFirstOrThrow()
  return numUpdatedRows > 0
}

/** What everyone scored in an event, a page of players at a time. */
export async function* scanShares(shards: Shards, scope: Scope): AsyncGenerator<Share[]> {
  const firsts = (await Promise.all(shards.all.map((shard) => firstCreation(shard, scope.event)))).flat()
  const since = firsts.length > 0 ? Math.min(...firsts) : 0
  for (const shard of shards.all) {
    for (let after: string | undefined = ''; after !== undefined; ) {
      const from: string = after
      const page = await shard.use(
        (db) => scanTotals(db, 'players', scope.event, from, PLAYERS_PER_COUNT),
        SCAN_MS,
      )
      const players = page.map((row) => row.id)
      yield await readShares(shard, { ...scope, since }, players)
      after = players[PLAYERS_PER_COUNT - 1]
    }
  }
}

/** A battle may be older than its event's definition. */
async function firstCreation(shard: Shard, event: string): Promise<number[]> {
  const { first } = await shard.use(
    (db) =>
      db
        .selectFrom('lasthit_battles')
        .select(({ fn }) => fn.min('created_at').as('first'))
        .where('event', '=', event)
        .executeTakeFirstOrThrow(),
    SCAN_MS,
  )
  return first === null ? [] : [first]
}

/** Leaves out teams that are no guild. One that had members at the close counts, even if it has been deleted since. */
async function guildsAmong(shards: Shards, teams: readonly string[], closesAt: number): Promise<Set<string>> {
  const existing = await existingGuilds(shards, teams)
  const others = teams.filter((team) => !existing.has(team) && shards.find(team))
  const disbanded = await readRostersAt(shards, others, closesAt, new Set())
  return new Set([...existing, ...disbanded.keys()])
}

/** As of the close, so that joining the winner afterwards earns nothing. The key keeps anyone from being in twice. */
async function freezeMembers(
  shards: Shards,
  key: TallyKey,
  { closesAt, disqualified }: Scope,
  ranked: readonly Entry[],
  bands: readonly Band[] = [],
): Promise<void> {
  for (const { first, last } of runsOf(bands, ranked.length, GUILDS_PER_INSERT)) {
    const guilds = ranked.slice(first - 1, last).map((entry) => entry.id)
    const rosters = await readRostersAt(shards, guilds, closesAt, disqualified.player)
    const rows = guilds.flatMap((guild, index) =>
      (rosters.get(guild) ?? []).map((member_id) => ({ ...key, place: first + index, member_id, guild })),
    )
    if (rows.length === 0) continue
    await shards
      .of(key.event_id)
      .use((db) =>
        db
          .insertInto('lasthit_event_members')
          .values(rows)
          .onDuplicateKeyUpdate({ tally: key.tally })
          .execute(),
      )
  }
}
