import { sql } from 'kysely'
import { dropCheckpoint, readLog } from '../battle/store/log-rows.js'
import { readVerdict } from '../battle/store/outcome-rows.js'
import { pack, type SegmentRow } from '../battle/store/packing.js'
import type { Shard } from '../mysql/shard.js'
import { NOW_MS } from '../mysql/tables/index.js'
import type { Tasks } from '../runtime/tasks.js'

const ROUND_MS = 2000
const BATTLES_PER_CHORE = 100
const COMPACT_AFTER_MS = 60 * 60 * 1000
/** Keeps other nodes off a battle. Every chore is safe to repeat, so this only saves work. */
const CLAIM_MS = 60_000
// Each node must cut a log into the same runs, since two may compact it at once.
const RUN_SEGMENTS = 256
const RUN_CHARS = 256 * 1024
const ROWS_PER_DELETE = 500

const [WHOLE, RETIRED, GONE] = [0, 1, 2]

/** Compacts the logs of ended battles and later deletes them. Battles, outcomes, results and ledgers stay. */
export class Housekeeper {
  readonly #shard: Shard
  readonly #tasks: Tasks
  readonly #keepLogsMs: number

  constructor(shard: Shard, tasks: Tasks, keepLogsMs: number) {
    this.#shard = shard
    this.#tasks = tasks
    this.#keepLogsMs = keepLogsMs
  }

  start(): void {
    this.#tasks.every('housekeeping', ROUND_MS, () => this.round())
  }

  async round(): Promise<void> {
    // A log is deleted a whole claim after it is retired, so that whoever was reading it can finish.
    await this.#each({ pruned: WHOLE }, this.#keepLogsMs, (id) => this.#mark(id, { pruned: RETIRED }))
    await this.#each({ pruned: RETIRED }, 0, (id) => this.#delete(id))
    await this.#each({ pruned: WHOLE, compacted: 0 }, COMPACT_AFTER_MS, (id) => this.#compact(id))
  }

  /** Does a chore for battles at this stage that closed long enough ago and owe neither a grant nor a webhook. */
  async #each(stage: Stage, ageMs: number, chore: (id: string) => Promise<void>): Promise<void> {
    const rows = await this.#shard.use((db) =>
      db
        .selectFrom('lasthit_outcomes')
        .innerJoin('lasthit_battles', 'id', 'battle_id')
        .select('battle_id')
        .where((where) => where.and(stage))
        .where('closed_at', '<=', sql<number>`${NOW_MS} - ${ageMs}`)
        .where('tidy_at', '<=', NOW_MS)
        .where('notify_at', 'is', null)
        .where('sweep_at', 'is', null)
        .orderBy('closed_at')
        .limit(BATTLES_PER_CHORE)
        .execute(),
    )
    for (const { battle_id: id } of rows) {
      if (!(await this.#claim(id, stage))) continue
      await chore(id).catch((error) => this.#tasks.report('housekeeping', error, { battle: id }))
    }
  }

  async #claim(id: string, stage: Stage): Promise<boolean> {
    const { numUpdatedRows } = await this.#shard.use((db) =>
      db
        .updateTable('lasthit_outcomes')
        .set({ tidy_at: sql`${NOW_MS} + ${CLAIM_MS}` })
        .where((where) => where.and({ ...stage, battle_id: id }))
        .where('tidy_at', '<=', NOW_MS)
        .executeTakeFirstOrThrow(),
    )
    return numUpdatedRows > 0
  }

  async #mark(id: string, changes: Partial<Stage> & { tidy_at?: number }): Promise<void> {
    await this.#shard.use((db) =>
      db.updateTable('lasthit_outcomes').set(changes).where('battle_id', '=', id).execute(),
    )
  }

  async #compact(id: string): Promise<void> {
    const verdict = await readVerdict(this.#shard, id)
    // A void battle's log may be damaged, and is the evidence of what went wrong.
    if (verdict && verdict.outcome.reason !== 'void') await this.#pack(id, verdict.end.position)
    await this.#mark(id, { compacted: 1, tidy_at: 0 })
  }

  async #pack(id: string, end: number): Promise<void> {
    let run: SegmentRow[] = []
    let chars = 0
    let expected = 1
    for await (const row of readLog(this.#shard, id, 0)) {
      if (row.position !== expected++) throw new Error(`segment ${expected - 1} is missing from the log`)
      run.push(row)
      chars += row.body.length
      if (row.position !== end && run.length < RUN_SEGMENTS && chars < RUN_CHARS) continue
      await this.#store(id, run, row.position)
      if (row.position === end) break
      run = []
      chars = 0
    }
  }

  /** One statement, so that no reader sees half of it. */
  async #store(id: string, run: readonly SegmentRow[], last: number): Promise<void> {
    const packed = await pack(run)
    await this.#shard.use((db) =>
      db
        .updateTable('lasthit_segments')
        .set({ body: sql`IF(position = ${last}, ${packed}, '')` })
        .where('battle_id', '=', id)
        .where('position', '>', last - run.length)
        .where('position', '<=', last)
        .execute(),
    )
  }

  async #delete(id: string): Promise<void> {
    for (const table of ['lasthit_segments', 'lasthit_sightings'] as const) {
      for (let deleted = ROWS_PER_DELETE; deleted === ROWS_PER_DELETE; ) {
        const { numDeletedRows } = await this.#shard.use((db) =>
          db.deleteFrom(table).where('battle_id', '=', id).limit(ROWS_PER_DELETE).executeTakeFirstOrThrow(),
        )
        deleted = Number(numDeletedRows)
      }
    }
    await dropCheckpoint(this.#shard, id)
    await this.#mark(id, { pruned: GONE })
  }
}

interface Stage {
  readonly pruned: number
  readonly compacted?: number
}
