import { sql } from 'kysely'
import { readVerdict } from '../../battle/closing/outcome-rows.js'
import { readLog } from '../../battle/log/log-rows.js'
import { pack } from '../../battle/log/packing.js'
import { type SegmentRow, withoutGaps } from '../../engine/stored-log.js'
import type { Shard } from '../../store/mysql/shard.js'

// Each node must cut a log into the same runs, since two may compact it at once.
const RUN_SEGMENTS = 256
const RUN_CHARS = 256 * 1024

export async function compactLog(shard: Shard, id: string): Promise<void> {
  const verdict = await readVerdict(shard, id)
  // A void battle's log may be damaged, and is the evidence of what went wrong.
  if (!verdict || verdict.outcome.reason === 'void') return
  let run: SegmentRow[] = []
  let chars = 0
  for await (const row of withoutGaps(readLog(shard, id, 0), 0)) {
    const isLast = row.position === verdict.end.position
    run.push(row)
    chars += row.body.length
    if (!isLast && run.length < RUN_SEGMENTS && chars < RUN_CHARS) continue
    await storeRun(shard, id, run, row.position)
    if (isLast) break
    run = []
    chars = 0
  }
}

/** One statement, so that no reader sees half of it. */
async function storeRun(shard: Shard, id: string, run: readonly SegmentRow[], last: number): Promise<void> {
  const packed = await pack(run)
  await shard.use((db) =>
    db
      .updateTable('lasthit_segments')
      .set({ body: sql`IF(position = ${last}, ${packed}, '')` })
      .where('battle_id', '=', id)
      .where('position', '>', last - run.length)
      .where('position', '<=', last)
      .execute(),
  )
}
