import { sql } from 'kysely'
import { isInMaintenance } from '../../../battle/maintenance-row.js'
import { within } from '../../../runtime/deadline.js'
import type { JobResult } from '../../../store/jobs/job.js'
import { enqueue } from '../../../store/jobs/job-rows.js'
import { chunksOf } from '../../../store/mysql/chunks.js'
import { isDuplicate } from '../../../store/mysql/errors.js'
import { readRostersAt } from '../../guilds/roster-history.js'
import { updateUnchanged } from '../closing/tally.js'
import { readDisqualified } from '../disqualifications.js'
import { readEvent, type StoredEvent } from '../event-rows.js'
import { EVENT_JOBS } from '../job-kinds.js'
import type { EventParts } from '../parts.js'
import { leagueOf } from './entrants.js'
import { type NewMatch, planMatches } from './matches.js'
import { checkPairs, type Pair, pairByStanding, type RoundToPair } from './pairing.js'
import { recordResults } from './results.js'
import { nextRoundOf, type Round } from './round-rows.js'
import { planStart, startAfter } from './schedule.js'
import { readTable } from './table.js'
import { resolveWar } from './war-request.js'

const WAIT_MS = 1000
const HOOK_MS = 30_000
const STORE_MS = 60_000
/** With every ID at its longest and escaped, their rosters take under 1 MiB. */
const MATCHES_PER_INSERT = 10

/** Pairs or skips each round whose time has come, and returns when to look again. */
export async function pairRounds(parts: EventParts, id: string): Promise<JobResult> {
  const { shards } = parts
  for (;;) {
    const event = await readEvent(shards, id)
    const next = await nextRoundOf(shards.of(id), event)
    if (!next) return undefined
    const dueInMs = next.scheduledAt - leagueOf(event).rosterLeadMs - event.now
    if (dueInMs > 0) return { againInMs: dueInMs }
    if ((await isInMaintenance(shards.of(id), next.scheduledAt)) || !(await pairOrSkip(parts, event, next)))
      return { againInMs: WAIT_MS }
  }
}

/** False if the round has to wait. */
async function pairOrSkip(
  parts: EventParts,
  event: StoredEvent,
  { round, scheduledAt }: { round: number; scheduledAt: number },
): Promise<boolean> {
  const { shards } = parts
  const { id, now, closesAt, definedAt } = event
  const league = leagueOf(event)
  const row = { event_id: id, round, scheduled_at: scheduledAt }
  const slot = { ...league, scheduledAt, until: Math.min(closesAt, startAfter(league.rounds, scheduledAt)) }
  // First with no duration, so that rules or a boss that have gone can't keep a round from being skipped.
  const war = planStart(slot, 0, now) && (await resolveWar(parts, league.battle))
  const start = war && planStart(slot, war.durationMs, now)
  if (!start) {
    const blank = { rosters_at: null, starts_at: null, latest_start: null, request: null }
    return store(parts, event, { ...row, ...blank, status: 'skipped' }, [])
  }
  const undecided = await recordResults(shards, id)
  if (start.late && undecided.length > 0) return false

  const disqualified = await readDisqualified(shards.of(id), id)
  const table = await readTable(shards.of(id), { event: id, closesAt, disqualified })
  const standings = table.filter(({ entered }) => entered)
  const guilds = standings.map(({ guild }) => guild)
  const rostersAt = start.late ? now : Math.max(scheduledAt - league.rosterLeadMs, definedAt)
  const rosters = await readRostersAt(shards, guilds, rostersAt, disqualified.player)
  const pairs = await choosePairs(parts, { event: id, round, standings })
  const times = { rosters_at: rostersAt, starts_at: start.startsAt, latest_start: start.latestStart }
  const matches = planMatches(event, { round, ...start, ...war }, { guilds, pairs, rosters })
  return store(
    parts,
    event,
    { ...row, ...times, status: 'creating', request: JSON.stringify(war.request) },
    matches,
  )
}

async function choosePairs({ pairGuilds }: EventParts, round: RoundToPair): Promise<readonly Pair[]> {
  const late = (): Error => new Error(`pairGuilds did not return in ${HOOK_MS} ms`)
  const own = pairGuilds && (await within(HOOK_MS, Promise.resolve(pairGuilds(structuredClone(round))), late))
  if (own === undefined) return pairByStanding(round.standings)
  return checkPairs(
    own,
    round.standings.map(({ guild }) => guild),
  )
}

/** The round's key is what pairs it once. False if the event changed meanwhile, or another node was first. */
async function store(
  { shards, queue, log, announces }: EventParts,
  { id, changes, status }: StoredEvent,
  round: Round,
  matches: readonly NewMatch[],
): Promise<boolean> {
  const home = shards.of(id)
  const skipped = round.status === 'skipped'
  const kind = skipped ? EVENT_JOBS.webhook : EVENT_JOBS.wars
  const stored = await home
    .transaction(async (db) => {
      // A skip moves no rank, so it may still be recorded once they are final.
      const counted = { league_changes: sql<number>`league_changes + 1` }
      if (!(skipped && status !== 'open') && !(await updateUnchanged(db, id, changes, counted))) return false
      await db.insertInto('lasthit_league_rounds').values(round).execute()
      for (const chunk of chunksOf(matches, MATCHES_PER_INSERT))
        await db.insertInto('lasthit_league_matches').values(chunk).execute()
      if (!skipped || announces) await enqueue(db, [{ owner: id, kind, key: String(round.round) }])
      return true
    }, STORE_MS)
    .catch((error) => (isDuplicate(error) ? false : Promise.reject(error)))
  if (!stored) return false
  log[skipped ? 'warn' : 'info'](
    { event: id, round: round.round },
    skipped ? 'round skipped' : 'round paired',
  )
  queue.wake(home, [kind])
  return true
}
