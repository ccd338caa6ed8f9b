import { promisify } from 'node:util'
import { deflate, inflate } from 'node:zlib'
import { cutIntoParts } from '../../battle/closing/outcome-rows.js'
import { LasthitError } from '../../protocol/errors.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { FLEET } from '../../store/mysql/shard-map.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS, type Tables } from '../../store/mysql/tables.js'
import { byRow, type Fault } from '../spreadsheets/fault.js'
import type { Gift } from './gift-file.js'
import type { Review } from './review.js'
import type { GiftRun } from './schemas.js'

export const GIFT_JOB = 'compensate'

/** With their messages cut short, this many fit in a statement. */
const FAULTS_KEPT = 500
const MESSAGE_CHARS = 300
const RUNS_SHOWN = 100

/** Uploaded batches, which nodes pay so that no request has to last that long. */
export class GiftRuns {
  readonly #shards: Shards

  constructor(shards: Shards) {
    this.#shards = shards
  }

  get shard(): Shard {
    return this.#shards.of(FLEET)
  }

  async isPaid(digest: string): Promise<boolean> {
    const row = await this.shard.read((db) =>
      db.selectFrom('lasthit_gift_runs').select('status').where('digest', '=', digest).executeTakeFirst(),
    )
    return row?.status === 'paid'
  }

  /**
   * Stores the gifts with the job that pays them. False if they are being paid, or are paid. If the run `wasPaid`
   * before a review that finds gifts owed, a shard has lost those, and it runs again.
   */
  async start(
    name: string,
    digest: string,
    { gifts, batch, preview }: Review,
    { by, wasPaid }: { by: string; wasPaid: boolean },
  ): Promise<boolean> {
    const isLost = wasPaid && preview.toPay.length > 0
    const packed = (await promisify(deflate)(JSON.stringify(gifts))).toString('base64')
    const progress = { status: 'paying', players_done: 0, faults: '[]', fault_count: 0 } as const
    const run = {
      digest,
      batch: name,
      players: batch.players,
      ...progress,
      started_by: by,
      started_at: NOW_MS,
    }
    try {
      await this.shard.transaction(async (db) => {
        await db
          .deleteFrom('lasthit_gift_runs')
          .where('digest', '=', digest)
          .where('status', 'in', isLost ? ['incomplete', 'paid'] : ['incomplete'])
          .execute()
        await db.insertInto('lasthit_gift_runs').values(run).execute()
        for (const [part, body] of cutIntoParts(Buffer.from(packed)).entries())
          await db.insertInto('lasthit_gift_parts').values({ digest, part, body }).execute()
        await enqueue(db, [{ owner: FLEET, kind: GIFT_JOB, key: digest }])
      })
      return true
    } catch (error) {
      if (isDuplicate(error)) return false
      throw error
    }
  }

  /** Undefined once the run is over. */
  async load(digest: string): Promise<{ name: string; gifts: Gift[] } | undefined> {
    const parts = await this.shard.read((db) =>
      db
        .selectFrom('lasthit_gift_runs as r')
        .innerJoin('lasthit_gift_parts as p', 'p.digest', 'r.digest')
        .select(['batch', 'body'])
        .where('r.digest', '=', digest)
        .orderBy('part')
        .execute(),
    )
    if (!parts[0]) return undefined
    const json = await promisify(inflate)(Buffer.from(parts.map(({ body }) => body).join(''), 'base64'))
    return { name: parts[0].batch, gifts: JSON.parse(json.toString()) }
  }

  /** It never goes back, though a node that takes the job over counts from the start. */
  async saveProgress(digest: string, players: number): Promise<void> {
    await this.shard.use((db) =>
      db
        .updateTable('lasthit_gift_runs')
        .set({ players_done: players })
        .where('digest', '=', digest)
        .where('players_done', '<', players)
        .execute(),
    )
  }

  finish(digest: string, faults: readonly Fault[]): Promise<void> {
    const kept = byRow(faults)
      .slice(0, FAULTS_KEPT)
      .map((fault) => ({ ...fault, message: fault.message.slice(0, MESSAGE_CHARS) }))
    const status = faults.length === 0 ? 'paid' : 'incomplete'
    return this.shard.transaction(async (db) => {
      await db
        .updateTable('lasthit_gift_runs')
        .set(({ ref }) => ({
          status,
          players_done: ref('players'),
          faults: JSON.stringify(kept),
          fault_count: faults.length,
        }))
        .where('digest', '=', digest)
        .where('status', '!=', 'paid')
        .execute()
      await db.deleteFrom('lasthit_gift_parts').where('digest', '=', digest).execute()
    })
  }

  async read(name: string, digest: string): Promise<GiftRun> {
    const row = await this.shard.read((db) =>
      db.selectFrom('lasthit_gift_runs').selectAll().where('digest', '=', digest).executeTakeFirst(),
    )
    if (row?.batch !== name) throw new LasthitError('run_not_found', `That batch has no upload ${digest}.`)
    return { ...summaryOf(row), faults: JSON.parse(row.faults) }
  }

  async list(): Promise<Omit<GiftRun, 'faults'>[]> {
    const rows = await this.shard.read((db) =>
      db
        .selectFrom('lasthit_gift_runs')
        .select([
          'digest',
          'batch',
          'status',
          'players',
          'players_done',
          'fault_count',
          'started_by',
          'started_at',
        ])
        .orderBy('started_at', 'desc')
        .limit(RUNS_SHOWN)
        .execute(),
    )
    return rows.map(summaryOf)
  }
}

function summaryOf(row: Omit<Tables['lasthit_gift_runs'], 'faults'>): Omit<GiftRun, 'faults'> {
  return {
    batch: row.batch,
    digest: row.digest,
    status: row.status,
    players: row.players,
    playersDone: row.players_done,
    faultCount: row.fault_count,
    startedBy: row.started_by,
    startedAt: new Date(row.started_at).toISOString(),
  }
}
