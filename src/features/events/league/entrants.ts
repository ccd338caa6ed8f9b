import { LasthitError } from '../../../protocol/errors.js'
import { chunksOf } from '../../../store/mysql/chunks.js'
import type { Shards } from '../../../store/mysql/shards.js'
import type { Db } from '../../../store/mysql/tables.js'
import { readGuild } from '../../guilds/guilds.js'
import { type League, MAX_LEAGUE_GUILDS } from '../definition.js'
import { lockUnpaid, noteChange, type StoredEvent } from '../event-rows.js'

const GUILDS_PER_STATEMENT = 1000

export function leagueOf({ id, definition }: StoredEvent): League {
  if (definition.league) return definition.league
  throw new LasthitError('league_not_found', `The event ${JSON.stringify(id)} has no league.`)
}

export async function selectEntrants(db: Db, event: string): Promise<string[]> {
  const rows = await db
    .selectFrom('lasthit_league_guilds')
    .select('guild')
    .where('event_id', '=', event)
    .execute()
  return rows.map((row) => row.guild)
}

/** Call it with the event locked. */
export async function changeEntrants(
  db: Db,
  event_id: string,
  { enter = [], withdraw = [] }: { enter?: readonly string[]; withdraw?: readonly string[] },
): Promise<void> {
  for (const guilds of chunksOf(withdraw, GUILDS_PER_STATEMENT))
    await db
      .deleteFrom('lasthit_league_guilds')
      .where('event_id', '=', event_id)
      .where('guild', 'in', guilds)
      .execute()
  for (const guilds of chunksOf(enter, GUILDS_PER_STATEMENT)) {
    const rows = guilds.map((guild) => ({ event_id, guild }))
    await db.insertInto('lasthit_league_guilds').values(rows).onDuplicateKeyUpdate({ event_id }).execute()
  }
  if ((await selectEntrants(db, event_id)).length > MAX_LEAGUE_GUILDS)
    throw new LasthitError('league_full', `A league holds ${MAX_LEAGUE_GUILDS} guilds.`)
}

/** It holds from the next round that is paired. Returns false if it was so already. */
export async function setEntered(
  shards: Shards,
  id: string,
  guild: string,
  entered: boolean,
): Promise<boolean> {
  if (entered) await readGuild(shards, guild)
  return shards.of(id).transaction(async (db) => {
    const event = await lockUnpaid(db, id)
    leagueOf(event)
    if (event.now >= event.closesAt)
      throw new LasthitError('event_closed', `The event ${JSON.stringify(id)} has closed.`)
    if ((await selectEntrants(db, id)).includes(guild) === entered) return false
    await changeEntrants(db, id, entered ? { enter: [guild] } : { withdraw: [guild] })
    await noteChange(db, id)
    return true
  })
}
