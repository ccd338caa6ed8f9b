import { LasthitError } from '../../protocol/errors.js'
import { canonicalJson } from '../../protocol/json.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import { type Db, readClock } from '../../store/mysql/tables.js'
import { existingGuilds } from '../guilds/guilds.js'
import type { EventDefinition } from './definition.js'
import { findEvent, lockUnpaid, noteChange, readEvent, type StoredEvent } from './event-rows.js'
import { EVENT_JOBS } from './job-kinds.js'
import { changeEntrants } from './league/entrants.js'
import { resolveWar } from './league/war-request.js'
import type { EventParts } from './parts.js'

function refuseAt(path: string, why: string): never {
  throw new LasthitError('bad_request', `${path}: ${why}`)
}

/** Creates an event, or changes the one whose `revision` the caller has read. The same definition again does nothing. */
export async function defineEvent(
  parts: EventParts,
  id: string,
  definition: EventDefinition,
  revision: number | undefined,
): Promise<'created' | 'exists'> {
  const { shards, queue, log } = parts
  const shard = shards.of(id)
  const stored = await findEvent(shards, id)
  if (stored && isRepeat(stored, definition, revision)) return 'exists'
  await checkLeague(parts, definition, stored?.definition)
  try {
    await shard.transaction((db) =>
      stored ? update(db, id, definition, revision) : insert(db, id, definition),
    )
  } catch (error) {
    if (isDuplicate(error) && isRepeat(await readEvent(shards, id), definition, undefined)) return 'exists'
    throw error
  }
  log.info({ event: id }, stored ? 'event changed' : 'event defined')
  queue.wake(shard, [EVENT_JOBS.close, EVENT_JOBS.pair])
  return stored ? 'exists' : 'created'
}

/** It throws for another definition, unless that was made from the current revision. */
function isRepeat(stored: StoredEvent, definition: EventDefinition, revision: number | undefined): boolean {
  if (canonicalJson(stored.definition) === canonicalJson(definition)) return true
  if (revision === stored.revision) return false
  const event = `The event ${JSON.stringify(stored.id)}`
  throw revision === undefined
    ? new LasthitError('event_exists', `${event} has another definition. To change it, send its revision.`)
    : new LasthitError('stale_revision', `${event} is at revision ${stored.revision}. Read it again.`)
}

async function checkLeague(
  parts: EventParts,
  { league, closesAt }: EventDefinition,
  before: EventDefinition | undefined,
): Promise<void> {
  if (!league) return before?.league && refuseAt('league', 'can’t be taken away; withdraw its guilds')
  const lateRound = Array.isArray(league.rounds)
    ? league.rounds.findIndex((time) => Date.parse(time) >= Date.parse(closesAt))
    : -1
  if (lateRound !== -1) refuseAt(`league.rounds.${lateRound}`, 'is not before closesAt')
  await resolveWar(parts, league.battle)
  // One that was listed before may have been deleted since, which must not bar an extension.
  const known = new Set([
    ...(before?.league?.guilds ?? []),
    ...(await existingGuilds(parts.shards, league.guilds)),
  ])
  const seen = new Set<string>()
  for (const [index, guild] of league.guilds.entries()) {
    if (!known.has(guild)) refuseAt(`league.guilds.${index}`, `there is no guild ${JSON.stringify(guild)}`)
    if (seen.has(guild)) refuseAt(`league.guilds.${index}`, `${JSON.stringify(guild)} is listed twice`)
    seen.add(guild)
  }
}

async function insert(db: Db, id: string, definition: EventDefinition): Promise<void> {
  const now = await readClock(db)
  if (Date.parse(definition.closesAt) <= now) refuseAt('closesAt', 'is in the past')
  await db
    .insertInto('lasthit_events')
    .values({ event_id: id, revision: 1, status: 'open', created_at: now, ...columnsOf(definition, now) })
    .execute()
  await putInForce(db, id, definition)
}

async function update(
  db: Db,
  id: string,
  definition: EventDefinition,
  revision: number | undefined,
): Promise<void> {
  const stored = await lockUnpaid(db, id)
  if (isRepeat(stored, definition, revision)) return
  // A cron expression's rounds count from `definedAt`, so moving that would lose one that waits to be played late.
  const isRescheduled = scheduleOf(definition) !== scheduleOf(stored.definition)
  const columns = columnsOf(definition, isRescheduled ? stored.now : stored.definedAt)
  const moved = columns.closes_at !== stored.closesAt
  if (moved && columns.closes_at <= stored.now) refuseAt('closesAt', 'is in the past')
  await db
    .updateTable('lasthit_events')
    .set({ ...columns, revision: stored.revision + 1, frozen_at: moved ? null : stored.frozenAt })
    .where('event_id', '=', id)
    .execute()
  await putInForce(db, id, definition, stored.definition)
}

function scheduleOf({ league }: EventDefinition): string {
  return canonicalJson(league ? [league.rounds, league.rosterLeadMs] : null)
}

function columnsOf(
  definition: EventDefinition,
  definedAt: number,
): { definition: string; is_league: number; closes_at: number; defined_at: number } {
  return {
    definition: JSON.stringify(definition),
    is_league: definition.league ? 1 : 0,
    closes_at: Date.parse(definition.closesAt),
    defined_at: definedAt,
  }
}

async function putInForce(
  db: Db,
  id: string,
  { league }: EventDefinition,
  before?: EventDefinition,
): Promise<void> {
  await noteChange(db, id)
  if (!league) return
  const [listed, wasListed] = [new Set(league.guilds), new Set(before?.league?.guilds)]
  await changeEntrants(db, id, {
    enter: [...listed].filter((guild) => !wasListed.has(guild)),
    withdraw: [...wasListed].filter((guild) => !listed.has(guild)),
  })
  await enqueue(db, [{ owner: id, kind: EVENT_JOBS.pair, key: '' }])
}
