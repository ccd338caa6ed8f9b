import type { RuleBook } from '../../engine/rule-book.js'
import type { StudioBooks } from '../../ledger/grant-hook.js'
import { LasthitError } from '../../protocol/errors.js'
import { enqueue, type NewJob } from '../../store/jobs/job-rows.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import { FLEET } from '../../store/mysql/shard-map.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { Revisions } from '../catalog/revisions.js'
import { SCAN_MS } from './battle-rows.js'

export const CORRECTION_JOB = 'correct'

export interface CorrectionParts extends StudioBooks {
  readonly shards: Shards
  readonly rules: RuleBook
}

/** Makes what the battles of `revision` paid equal to what they would have paid under `right`. */
export interface Proposal {
  readonly revision: number
  readonly number: number
  readonly right: number
}

export interface Correction extends Proposal {
  readonly reason: string
  readonly startedBy: string
  readonly startedAt: number
}

export function jobOf(revision: number): NewJob {
  return { owner: FLEET, kind: CORRECTION_JOB, key: String(revision) }
}

/** Newest first. */
export function listCorrections(
  shards: Shards,
  { limit, ...only }: { revision?: number; number?: number; limit?: number },
): Promise<Correction[]> {
  return shards.of(FLEET).read((db) =>
    db
      .selectFrom('lasthit_corrections')
      .select(['revision', 'number', 'right_revision as right', 'reason'])
      .select(['started_by as startedBy', 'started_at as startedAt'])
      .where((eb) => eb.and(only))
      .orderBy(only.revision === undefined ? 'started_at' : 'number', 'desc')
      .$if(limit !== undefined, (query) => query.limit(limit ?? 0))
      .execute(),
  )
}

export async function latestCorrection(shards: Shards, revision: number): Promise<Correction | undefined> {
  return (await listCorrections(shards, { revision, limit: 1 }))[0]
}

/** The correction in force if it has this right revision, so that a second run is the same one. Otherwise the next. */
export async function propose(
  shards: Shards,
  revision: number,
  right: number,
): Promise<Proposal & { started: boolean }> {
  const revisions = new Revisions(shards)
  const [current] = await revisions.history(1)
  const highest = Math.max(revision, right)
  if (highest > (current?.revision ?? 0))
    throw new LasthitError('revision_not_found', `There is no revision ${highest}.`)
  if (revision === current?.revision)
    throw new LasthitError(
      'not_correctable',
      `Revision ${revision} still makes battles. Publish the right one first.`,
    )
  const used = await highestNumberUsed(shards, revision)
  const latest = await latestCorrection(shards, revision)
  if (latest?.right === right && latest.number >= used)
    return { revision, right, number: latest.number, started: true }
  const number = Math.max(latest?.number ?? 0, used) + 1
  if (number === 1 && revision === right)
    throw new LasthitError('not_correctable', `Revision ${revision} is both the wrong one and the right one.`)
  return { revision, right, number, started: false }
}

/** After a restore of the first shard, the others may know of a correction that it has lost. */
async function highestNumberUsed(shards: Shards, revision: number): Promise<number> {
  const reads = shards.all.map((shard) =>
    shard.use(
      (db) =>
        db
          .selectNoFrom(({ selectFrom }) => [
            selectFrom('lasthit_corrected_items')
              .select(({ fn }) => fn.max('number').as('n'))
              .where('revision', '=', revision)
              .as('players'),
            selectFrom('lasthit_battles')
              .select(({ fn }) => fn.max('corrected').as('n'))
              .where('catalog_revision', '=', revision)
              .as('battles'),
          ])
          .executeTakeFirstOrThrow(),
      SCAN_MS,
    ),
  )
  return Math.max(
    ...(await Promise.all(reads)).flatMap(({ players, battles }) => [players ?? 0, battles ?? 0]),
  )
}

/** Stores a correction with the job that sees it through. Its number makes a repeat harmless, however late. */
export async function startCorrection(
  shards: Shards,
  request: Omit<Correction, 'startedAt'>,
): Promise<{ created: boolean; correction: Correction }> {
  const { revision, number, right, reason, startedBy } = request
  let created = false
  const next = await propose(shards, revision, right)
  if (!next.started && next.number === number) {
    const row = { revision, number, right_revision: right, reason, started_by: startedBy, started_at: NOW_MS }
    try {
      await shards.of(FLEET).transaction(async (db) => {
        await db.insertInto('lasthit_corrections').values(row).execute()
        await enqueue(db, [jobOf(revision)])
      })
      created = true
    } catch (error) {
      if (!isDuplicate(error)) throw error
    }
  }
  const [correction] = await listCorrections(shards, { revision, number })
  if (correction?.right === right) return { created, correction }
  throw new LasthitError(
    'not_previewed',
    `Nothing was done. Revision ${revision} has other corrections than the preview saw.`,
  )
}
