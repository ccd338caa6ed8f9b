import { readVerdict } from '../../battle/closing/outcome-rows.js'
import { countRanks, type Ranked, selectRanks } from '../../features/events/closing/rank-rows.js'
import { listRuns, readDebt, tallyOf } from '../../features/events/closing/rewards.js'
import { scanShares } from '../../features/events/closing/tally.js'
import { addShares, bestFirst, type Entry, type Scope } from '../../features/events/counted-results.js'
import { readDisqualified } from '../../features/events/disqualifications.js'
import { readEvent, type StoredEvent } from '../../features/events/event-rows.js'
import { EVENT_JOBS } from '../../features/events/job-kinds.js'
import { resultOf } from '../../features/events/league/results.js'
import { readLastRound, selectMatches } from '../../features/events/league/round-rows.js'
import { readTable } from '../../features/events/league/table.js'
import type { FrozenBoard } from '../../features/events/tables.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { RankRewardAudit } from './rank-rewards.js'
import { type AuditReport, quoted } from './report.js'

const PAGE = 1000

type Breach = (what: string) => void

/** Checks each defined event's rounds against its battles, its final ranks against the results, and what it paid. */
export async function auditEvents(shards: Shards, report: AuditReport): Promise<void> {
  const rewards = await RankRewardAudit.begin(shards, report)
  for (const shard of shards.all) {
    const rows = await shard.use((db) =>
      db
        .selectFrom('lasthit_events')
        .select(['event_id as id', 'status', hasJob('event_id', [EVENT_JOBS.close]).as('hasJob')])
        .execute(),
    )
    for (const { id, status, hasJob } of rows) {
      const breach: Breach = (what) => void report.breaches.push(`event ${quoted(id)} ${what}`)
      if (shards.of(id) !== shard) {
        breach(`is on shard ${shard.index}, which does not own it`)
        continue
      }
      if (status !== 'closed' && !hasJob) breach('has no job, so it may never close')
      const event = await readEvent(shards, id)
      if (event.lost === null) await auditStandings(shards, event, breach)
      else
        report.notes.push(`event ${quoted(id)} lost ${event.lost} in a restore, and is not checked in full`)
      if (event.lost === 'ranks') rewards.skip(id)
      if (event.status === 'open' || event.lost === 'ranks') continue
      for (const run of await shard.use((db) => listRuns(db, event)))
        await rewards.check(await readDebt(shard, event, run), event.status)
    }
  }
  rewards.finish()
}

export async function auditStandings(shards: Shards, event: StoredEvent, breach: Breach): Promise<void> {
  await auditRounds(shards, event.id, breach)
  if (event.status !== 'open') await auditRanks(shards, event, breach)
}

async function auditRounds(shards: Shards, id: string, breach: Breach): Promise<void> {
  const home = shards.of(id)
  for (let round = (await readLastRound(home, id))?.round ?? 0; round > 0; round--) {
    const matches = await home.use((db) => selectMatches(db, id, round))
    const guilds = matches.flatMap(({ home, away }) => (away === null ? [home] : [home, away]))
    if (new Set(guilds).size < guilds.length) breach(`pairs a guild twice in round ${round}`)
    for (const { battle, home, away, result, ended_at, home_score, away_score } of matches) {
      if (battle === null || away === null || ended_at === null) continue
      const verdict = await readVerdict(shards.of(battle), battle)
      const due = verdict && resultOf({ home, away }, verdict)
      if (JSON.stringify(due) !== JSON.stringify({ result, ended_at, home_score, away_score }))
        breach(`has a result for battle ${quoted(battle)} that is not its outcome`)
    }
  }
}

async function auditRanks(shards: Shards, event: StoredEvent, breach: Breach): Promise<void> {
  const { id, closesAt } = event
  const home = shards.of(id)
  const scope: Scope = { event: id, closesAt, disqualified: await readDisqualified(home, id) }
  const guilds = new Map<string, Entry>()
  let scorers = 0
  for await (const shares of scanShares(shards, scope)) {
    addShares(shares, 'guild', guilds)
    const due = addShares(shares, 'player')
    if (due.size === 0) continue
    scorers += due.size
    const ranks = await home.use((db) => selectRanks(db, tallyOf(event), 'players', { ids: [...due.keys()] }))
    for (const rank of ranks) if (isSame(due.get(rank.id), rank)) due.delete(rank.id)
    for (const { id, total } of due.values())
      breach(`does not rank player ${quoted(id)} by their total of ${total}`)
  }
  const ranked = await home.use((db) => countRanks(db, tallyOf(event), 'players'))
  if (ranked !== scorers) breach(`ranks ${ranked} players, but ${scorers} have results that count`)

  for (const board of ['players', 'guilds'] as const) {
    let above: Ranked | undefined
    for await (const rank of ranksOf(home, event, board)) {
      if (rank.rank !== (above?.rank ?? 0) + 1 || (above && bestFirst(above, rank) >= 0))
        breach(`has ${quoted(rank.id)} out of order among its ${board}, at rank ${rank.rank}`)
      if (board === 'guilds' && !isSame(guilds.get(rank.id), rank))
        breach(`ranks guild ${quoted(rank.id)} by a total that the results do not add up to`)
      above = rank
    }
  }
  const frozen: string[] = []
  for await (const rank of ranksOf(home, event, 'table')) frozen.push(rank.id)
  if (JSON.stringify(frozen) !== JSON.stringify((await readTable(home, scope)).map(({ guild }) => guild)))
    breach('has a frozen table that does not follow from its wars')
}

function isSame(due: Entry | undefined, frozen: Entry): boolean {
  return due?.total === frozen.total && due.arrival === frozen.arrival
}

async function* ranksOf(home: Shard, event: StoredEvent, board: FrozenBoard): AsyncGenerator<Ranked> {
  const size = await home.use((db) => countRanks(db, tallyOf(event), board))
  for (let first = 1; first <= size; first += PAGE)
    yield* await home.use((db) => selectRanks(db, tallyOf(event), board, { first, last: first + PAGE - 1 }))
}
