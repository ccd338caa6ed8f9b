// A battle has a row for each filter that finds it, so any page of any list is a few short ranges of one index.
import { type RawBuilder, sql } from 'kysely'
import type { Summary } from '../../engine/summary.js'
import { type Db, NOW_MS, type Tables } from '../../store/mysql/tables.js'

/** In place of a tag, an event or rules, for a list that does not filter by them. No ID is empty. */
export const ANY = ''

type Listing = Tables['lasthit_listings']
export type Stage = Listing['stage']

export const LISTED_COLUMNS = [
  'id',
  'tags',
  'event',
  'rules',
  'created_at',
  'starts_at',
  'status',
  'free_seats',
  'summary',
] as const
export type ListedBattle = Pick<Tables['lasthit_battles'], (typeof LISTED_COLUMNS)[number]>

export function tagsIn(column: string | null): string[] {
  return column === null ? [] : JSON.parse(column)
}

/** The columns that change as a battle goes on. A battle whose view has no `hp` sorts last. */
export function placeOf(
  battle: Pick<ListedBattle, 'status' | 'free_seats' | 'summary'>,
): Pick<Listing, 'stage' | 'hp'> {
  const { hp }: Summary = JSON.parse(battle.summary)
  return {
    stage: battle.status !== 'open' ? battle.status : battle.free_seats > 0 ? 'joinable' : 'full',
    hp: Math.min(Math.max(0, Math.ceil(hp ?? Number.POSITIVE_INFINITY)), Number.MAX_SAFE_INTEGER),
  }
}

/** Whether a battle is scheduled, by the shard's clock. Each of the two is a value or an expression. */
export function isScheduled(battle: { status: unknown; starts_at: unknown }): RawBuilder<number> {
  return sql<number>`(${battle.status} = 'open' AND ${battle.starts_at} > ${NOW_MS})`
}

export function listingsOf(battle: ListedBattle): Omit<Listing, 'scheduled'>[] {
  const { id, created_at, starts_at } = battle
  const shared = { battle_id: id, created_at, starts_at, ...placeOf(battle) }
  const events = battle.event === null ? [ANY] : [ANY, battle.event]
  return [ANY, ...tagsIn(battle.tags)].flatMap((tag) =>
    events.flatMap((event) => [ANY, battle.rules].map((rules) => ({ ...shared, tag, event, rules }))),
  )
}

export async function insertListings(db: Db, battle: ListedBattle): Promise<void> {
  const rows = listingsOf(battle).map((row) => ({ ...row, scheduled: isScheduled(battle) }))
  await db.insertInto('lasthit_listings').values(rows).execute()
}

/** Call it in the transaction that changed the battle's row. */
export async function updateListings(db: Db, id: string): Promise<void> {
  const battle = await db
    .selectFrom('lasthit_battles')
    .select(['status', 'free_seats', 'summary', 'starts_at'])
    .where('id', '=', id)
    .executeTakeFirstOrThrow()
  const changes = { ...placeOf(battle), starts_at: battle.starts_at, scheduled: isScheduled(battle) }
  await db.updateTable('lasthit_listings').set(changes).where('battle_id', '=', id).execute()
}

/** Afterwards no tag finds the battle. Its event and its rules still do. */
export async function deleteTagListings(db: Db, id: string): Promise<void> {
  await db.deleteFrom('lasthit_listings').where('battle_id', '=', id).where('tag', '!=', ANY).execute()
}
