import { z } from 'zod'
import { listingSchema, readListings } from '../../battle/finding/page.js'
import { listedEventSchema, selectEvents } from '../../features/events/list.js'
import { readLobbyRows } from '../../features/spectating/lobby-rows.js'
import { Search } from '../../features/spectating/search.js'
import type { Work } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { UnreachableShards, unreachableSchema } from '../unreachable-shards.js'
import { findPlayer, playerSchema } from './player.js'

const MAX_FOUND = 100

export const foundSchema = z.object({
  battles: z.array(listingSchema).describe(`Up to ${MAX_FOUND}, newest first.`),
  players: z.array(playerSchema).describe(`Up to ${MAX_FOUND}.`),
  unavailableShards: unreachableSchema,
})
export type Found = z.infer<typeof foundSchema>

export const eventListSchema = z.object({
  events: z.array(listedEventSchema).describe(`Up to ${MAX_FOUND}, the latest to close first.`),
  more: z.boolean(),
  unavailableShards: unreachableSchema,
})
export type EventList = z.infer<typeof eventListSchema>

async function scanAll<T>(shards: Shards, unreachable: UnreachableShards, work: Work<T[]>): Promise<T[]> {
  const found = await Promise.all(
    shards.all.map((shard) => unreachable.around(shard, () => shard.scan(work))),
  )
  return found.flatMap((rows) => rows ?? [])
}

/** A whole ID is found at any age, and comes first. Other text is looked for where the lobby looks. */
export async function searchAll(shards: Shards, text: string): Promise<Found> {
  const unreachable = new UnreachableShards()
  const search = new Search({ search: text })
  const guilds = await scanAll(shards, unreachable, (db) => search.readGuilds(db))
  const parts = await scanAll(shards, unreachable, async (db) => {
    const rows = await readLobbyRows(db, { search, horizon: null, also: [], guilds })
    const ids = rows.filter((row) => search.accepts(row.summary, row.byFixedFacts)).map((row) => row.id)
    const wanted = [text, ...ids]
    return [
      { battles: await readListings(db, wanted), players: await search.readPlayers(db, wanted, MAX_FOUND) },
    ]
  })
  const exact = await findPlayer(shards, unreachable, text)
  const players = [...(exact ? [exact] : []), ...parts.flatMap((part) => part.players)]
  const battles = parts
    .flatMap((part) => part.battles)
    .sort((a, b) => Number(b.id === text) - Number(a.id === text) || b.createdAt.localeCompare(a.createdAt))
  return {
    battles: battles.slice(0, MAX_FOUND),
    players: players
      .filter(({ id }, at) => players.findIndex((first) => first.id === id) === at)
      .slice(0, MAX_FOUND),
    unavailableShards: unreachable.list,
  }
}

export async function listEvents(shards: Shards, text: string): Promise<EventList> {
  const unreachable = new UnreachableShards()
  const events = await scanAll(shards, unreachable, (db) => selectEvents(db, text, MAX_FOUND + 1))
  events.sort((a, b) => b.closesAt.localeCompare(a.closesAt))
  return {
    events: events.slice(0, MAX_FOUND),
    more: events.length > MAX_FOUND,
    unavailableShards: unreachable.list,
  }
}
