import { REWARD_SOURCES } from '../../features/events/closing/rewards.js'
import { freezeRanks, updateUnchanged } from '../../features/events/closing/tally.js'
import { readDisqualified } from '../../features/events/disqualifications.js'
import {
  findEvent,
  isoOf,
  noteChange,
  readEvent,
  type StoredEvent,
} from '../../features/events/event-rows.js'
import { EVENT_JOBS } from '../../features/events/job-kinds.js'
import { recordResults } from '../../features/events/league/results.js'
import { removeKinds } from '../../store/jobs/job-rows.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { auditStandings } from '../audit/events.js'
import { quoted, SCAN_TIMEOUT_MS } from '../audit/report.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

export async function* storedEvents(shards: Shards): AsyncGenerator<StoredEvent> {
  for (const home of shards.all)
    for await (const ids of idsIn(home, 'lasthit_events', 'event_id'))
      for (const id of ids) yield await readEvent(shards, id)
}

/** Closes each event that has paid and no longer knows it. A new count may give other ranks, so it pays no more. */
export async function* forgottenCloses({ shards }: Recovery): AsyncGenerator<Finding> {
  const firstPaid = new Map<string, number>()
  for (const shard of shards.all) {
    const rows = await shard.use(
      (db) =>
        db
          .selectFrom('lasthit_ledger')
          .select(({ fn }) => ['source_id', fn.min('created_at').as('at')])
          .where('source_kind', 'in', Object.values(REWARD_SOURCES))
          .groupBy('source_id')
          .execute(),
      SCAN_TIMEOUT_MS,
    )
    for (const { source_id, at } of rows)
      firstPaid.set(source_id, Math.min(at, firstPaid.get(source_id) ?? at))
  }
  for (const [id, paidAt] of firstPaid) {
    const event = await findEvent(shards, id)
    if (event && event.status !== 'open') continue
    yield {
      what: `Event ${quoted(id)} has paid, and its ${event ? 'final ranks are' : 'definition is'} lost. It is closed with the rewards that survive.`,
      loss: { kind: 'event' },
      behind: shards.of(id),
      repair: () => closeUnpaid(shards, id, event, Math.min(paidAt, event?.closesAt ?? paidAt)),
    }
  }
}

/** It counts the ranks anew for the boards. The status goes last, since a second run takes it to mean done. */
async function closeUnpaid(
  shards: Shards,
  id: string,
  stored: StoredEvent | undefined,
  closesAt: number,
): Promise<void> {
  const home = shards.of(id)
  const definition = { reviewMs: 0, rewards: {}, ...stored?.definition, closesAt: isoOf(closesAt) }
  const terms = { definition: JSON.stringify(definition), closes_at: closesAt, lost: 'ranks' } as const
  const times = { created_at: closesAt, defined_at: closesAt }
  await home.use((db) =>
    db
      .insertInto('lasthit_events')
      .values({ event_id: id, revision: 1, status: 'open', is_league: 0, ...times, ...terms })
      .onDuplicateKeyUpdate(terms)
      .execute(),
  )
  await recordResults(shards, id)
  const scope = { event: id, closesAt, disqualified: await readDisqualified(home, id) }
  await freezeRanks(shards, await readEvent(shards, id), scope)
  await home.transaction(async (db) => {
    await removeKinds(db, id, [EVENT_JOBS.close, EVENT_JOBS.pair, EVENT_JOBS.wars])
    await db
      .updateTable('lasthit_events')
      .set({ status: 'closed', closed_at: NOW_MS })
      .where('event_id', '=', id)
      .execute()
  })
}

/** Results may be gone, or count for another guild now. Ranks in review follow them, and final ones stand. */
export async function* outdatedRanks({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  // Without a restore to explain it, a difference is for the audit to report.
  if (behind.size === 0) return
  for await (const event of storedEvents(shards)) {
    const { id, changes } = event
    if (event.tally === null || event.lost !== null) continue
    const home = shards.of(id)
    if (event.status === 'open') {
      yield {
        what: `The ranks of event ${quoted(id)}, which is in review, are counted again.`,
        repair: () =>
          home.transaction(async (db) => {
            if (await updateUnchanged(db, id, changes, { tally: null })) await noteChange(db, id)
          }),
      }
      continue
    }
    let difference: string | undefined
    await auditStandings(shards, event, (what) => {
      difference ??= what
    })
    if (difference === undefined) continue
    yield {
      what: `The final ranks of event ${quoted(id)} stand, though by the results that are left it ${difference}.`,
      loss: { kind: 'event' },
      async repair() {
        await home.use((db) =>
          db.updateTable('lasthit_events').set({ lost: 'results' }).where('event_id', '=', id).execute(),
        )
      },
    }
  }
}
