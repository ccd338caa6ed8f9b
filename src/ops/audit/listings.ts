import { sql } from 'kysely'
import type { StoredBattle } from '../../battle/battle-rows.js'
import { ANY, isScheduled, listingsOf } from '../../battle/finding/listing-rows.js'
import { invitedTo } from '../../battle/finding/participant-rows.js'
import type { Db } from '../../store/mysql/tables.js'
import { type AuditReport, quoted } from './report.js'

const IS_SCHEDULED = isScheduled({ status: sql.ref('status'), starts_at: sql.ref('b.starts_at') })

/** Checks that lists find a battle where its row says. */
export async function auditListings(db: Db, stored: StoredBattle, report: AuditReport): Promise<void> {
  const { id } = stored.definition
  if (!(await isListedRightly(db, id)))
    report.breaches.push(`battle ${quoted(id)} is missing from a list, or is in the wrong place there`)
  for (const player of await misplacedPlayers(db, stored))
    report.breaches.push(`battle ${quoted(id)} is missing or out of date among those of ${quoted(player)}`)
}

/** One statement reads both sides, since a node may be changing them. */
async function isListedRightly(db: Db, id: string): Promise<boolean> {
  const rows = await db
    .selectFrom('lasthit_battles as b')
    .innerJoin('lasthit_listings as l', 'l.battle_id', 'b.id')
    .leftJoin('lasthit_outcomes as o', 'o.battle_id', 'b.id')
    .select(['id', 'tags', 'b.event', 'b.rules', 'b.created_at', 'status', 'free_seats', 'summary', 'pruned'])
    .select(['tag', 'l.event as byEvent', 'l.rules as byRules', 'stage', 'hp', 'l.created_at as age'])
    .select(['b.starts_at', 'l.starts_at as start', 'scheduled', IS_SCHEDULED.as('isScheduled')])
    .where('id', '=', id)
    .execute()
  const [battle] = rows
  // A row may still say that the battle is scheduled after its start, and lists allow for that.
  if (!battle || rows.some((row) => (row.scheduled ? row.status !== 'open' : row.isScheduled))) return false
  // Retention deletes the rows of its tags some time after it marks the log.
  const textOf = (listings: unknown[][]): string =>
    listings
      .filter(([tag]) => tag === ANY || !battle.pruned)
      .map((listing) => JSON.stringify(listing))
      .sort()
      .join()
  return (
    textOf(rows.map((row) => [row.tag, row.byEvent, row.byRules, row.stage, row.hp, row.age, row.start])) ===
    textOf(
      listingsOf(battle).map((row) => [
        row.tag,
        row.event,
        row.rules,
        row.stage,
        row.hp,
        row.created_at,
        row.starts_at,
      ]),
    )
  )
}

async function misplacedPlayers(db: Db, { definition, status, verdict }: StoredBattle): Promise<string[]> {
  const rows = await db
    .selectFrom('lasthit_participants')
    .select(['player_id', 'is_past'])
    .where('battle_id', '=', definition.id)
    .execute()
  const ended = status === 'ended'
  const listed = new Set(rows.filter((row) => row.is_past || !ended).map((row) => row.player_id))
  const awarded = (ended && verdict?.awards.map((award) => award.player)) || []
  const expected = new Set([...invitedTo(definition), ...awarded, ...rows.map((row) => row.player_id)])
  return [...expected].filter((player) => !listed.has(player))
}
