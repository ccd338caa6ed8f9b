import pLimit from 'p-limit'
import { findBattle } from '../../../battle/battle-rows.js'
import { createBattle } from '../../../battle/create.js'
import { isInMaintenance } from '../../../battle/maintenance-row.js'
import type { BattleRequest } from '../../../engine/definition.js'
import type { JobResult } from '../../../store/jobs/job.js'
import { enqueue } from '../../../store/jobs/job-rows.js'
import type { Db } from '../../../store/mysql/tables.js'
import { type EventState, isoOf, notDefined, selectState } from '../event-rows.js'
import { EVENT_JOBS } from '../job-kinds.js'
import type { EventParts } from '../parts.js'
import { recordResults, writeResults } from './results.js'
import { noteLeagueChange, type Round, selectRound } from './round-rows.js'

const AGAIN_MS = 1000
const WARS_PER_PAGE = 50
/** Half of a shard's transactions, so that payouts and the API keep some. */
const CONCURRENCY = 4

type PairedRound = { [Key in keyof Round]: NonNullable<Round[Key]> }

interface PlannedWar {
  readonly slot: number
  readonly battle: string
  readonly teams: string
}

/** Creates a round's battles, and then stays until each has a result. */
export async function runWars(parts: EventParts, id: string, number: number): Promise<JobResult> {
  const home = parts.shards.of(id)
  const round = (await home.read((db) => selectRound(db, id, number))) as PairedRound
  if (round.status === 'creating' && !(await createWars(parts, round))) return { againInMs: AGAIN_MS }
  if (!(await recordResults(parts.shards, id)).some((war) => war.round === number)) return undefined
  const { now } = await readState(parts, id)
  return { againInMs: Math.max(AGAIN_MS, round.starts_at - now) }
}

async function readState({ shards }: EventParts, id: string): Promise<EventState> {
  return (await shards.of(id).use((db) => selectState(db, id))) ?? notDefined(id)
}

/** False if maintenance holds some back. A shard that is down holds up only its own. */
async function createWars(parts: EventParts, round: PairedRound): Promise<boolean> {
  const { event_id } = round
  const home = parts.shards.of(event_id)
  const limit = pLimit(CONCURRENCY)
  const failures = new Map<number, unknown>()
  let held = false
  const attempt = async (event: EventState, war: PlannedWar): Promise<number[]> => {
    const shard = parts.shards.map.indexOf(war.battle)
    held ||= await isInMaintenance(home, round.starts_at)
    if (held || failures.has(shard)) return []
    try {
      await createWar(parts, event, round, war)
      return [war.slot]
    } catch (error) {
      failures.set(shard, error)
      return []
    }
  }
  for (let after: number | undefined = 0; after !== undefined && !held; ) {
    const from: number = after
    const page = await home.use((db) => selectPlanned(db, round, from))
    const event = await readState(parts, event_id)
    const done = (await Promise.all(page.map((war) => limit(attempt, event, war)))).flat()
    if (done.length > 0) await home.use((db) => forgetTeams(db, round, done))
    after = page[WARS_PER_PAGE - 1]?.slot
  }
  for (const failure of failures.values()) throw failure
  if (!held) await markPaired(parts, round)
  return !held
}

async function createWar(
  parts: EventParts,
  { id: event, now, closesAt }: EventState,
  { round, starts_at, latest_start, request }: PairedRound,
  { slot, battle, teams }: PlannedWar,
): Promise<void> {
  const { shards, log } = parts
  if (now <= latest_start && now < closesAt) {
    const startsAt = isoOf(Math.max(starts_at, now))
    const resolve = (): BattleRequest => ({
      ...JSON.parse(request),
      teams: JSON.parse(teams),
      event,
      startsAt,
    })
    await createBattle(parts, battle, { event, round, slot }, resolve)
  } else if (!(await findBattle(shards.of(battle), battle))) {
    await writeResults(shards.of(event), event, [[{ round, slot }, { result: 'none' }]])
    log.warn({ event, round, battle }, 'war dropped: it could not be created in time')
  }
}

function selectPlanned(db: Db, { event_id, round }: PairedRound, after: number): Promise<PlannedWar[]> {
  return db
    .selectFrom('lasthit_league_matches')
    .select(['slot', 'battle', 'teams'])
    .where((eb) => eb.and({ event_id, round }))
    .where('slot', '>', after)
    .where('teams', 'is not', null)
    .orderBy('slot')
    .limit(WARS_PER_PAGE)
    .$castTo<PlannedWar>()
    .execute()
}

function forgetTeams(db: Db, { event_id, round }: PairedRound, slots: number[]): Promise<unknown> {
  return db
    .updateTable('lasthit_league_matches')
    .set({ teams: null })
    .where((eb) => eb.and({ event_id, round }))
    .where('slot', 'in', slots)
    .execute()
}

async function markPaired(
  { shards, queue, announces }: EventParts,
  { event_id, round }: PairedRound,
): Promise<void> {
  const home = shards.of(event_id)
  await home.transaction(async (db) => {
    await noteLeagueChange(db, event_id)
    const { numUpdatedRows } = await db
      .updateTable('lasthit_league_rounds')
      .set({ status: 'paired' })
      .where((eb) => eb.and({ event_id, round, status: 'creating' }))
      .executeTakeFirstOrThrow()
    if (numUpdatedRows > 0 && announces)
      await enqueue(db, [{ owner: event_id, kind: EVENT_JOBS.webhook, key: String(round) }])
  })
  queue.wake(home, [EVENT_JOBS.webhook])
}
