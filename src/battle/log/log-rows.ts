import { sql } from 'kysely'
import type { Checkpoint } from '../../engine/checkpoints.js'
import type { Definition } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import { isParked, orPark } from '../../engine/parking.js'
import { type FoldLogOptions, foldLog, type SegmentRow } from '../../engine/stored-log.js'
import type { Rules } from '../../rules/rules.js'
import { checkFitsPacket } from '../../store/mysql/packet.js'
import type { Shard } from '../../store/mysql/shard.js'
import { isRunaway } from '../runaways.js'
import { unpack } from './packing.js'

const PAGE = 256

/** A battle's durable segments after a position, in order, read a page at a time. */
export async function* readLog(shard: Shard, id: string, after: number): AsyncGenerator<SegmentRow> {
  for (let last = after, given = after; ; ) {
    const page = await shard.read((db) =>
      db
        .selectFrom('lasthit_segments')
        .select(['position', 'body'])
        .where('battle_id', '=', id)
        .where('position', '>', last)
        .orderBy('position')
        .limit(PAGE)
        .execute(),
    )
    for (const row of page) {
      // A packed run can begin before the position that was asked for.
      for (const segment of await unpack(row)) {
        if (segment.position <= given) continue
        given = segment.position
        yield segment
      }
    }
    if (page.length < PAGE) return
    last = page.at(-1)?.position ?? last
  }
}

/** Folds whatever the log has beyond the fold, up to the ending. */
export function foldStored(shard: Shard, fold: Fold, options?: FoldLogOptions): Promise<Fold> {
  return foldLog(fold, (after) => readLog(shard, fold.definition.id, after), options)
}

/** Folds a battle from its first segment, trusting no checkpoint. */
export function foldFromStart(shard: Shard, rules: Rules, definition: Definition): Promise<Fold> {
  return foldStored(
    shard,
    orPark(() => new Fold(rules, definition)),
  )
}

export async function foldFromCheckpoint(shard: Shard, rules: Rules, definition: Definition): Promise<Fold> {
  // No barrier: a checkpoint is only ever made of segments that were durable.
  const saved = await shard.use((db) =>
    db
      .selectFrom('lasthit_checkpoints')
      .selectAll()
      .where('battle_id', '=', definition.id)
      .executeTakeFirst(),
  )
  if (!saved) return foldFromStart(shard, rules, definition)
  try {
    const fold = orPark(() => {
      const restored = new Fold(rules, definition, saved.state)
      if (saved.hash !== restored.hash()) throw new Error('the checkpoint does not match its hash')
      const { setupHash } = restored.state
      if (setupHash && setupHash !== new Fold(rules, definition).state.setupHash)
        throw new Error('the checkpoint began with another state than these rules set up')
      return restored
    })
    return await foldStored(shard, fold)
  } catch (error) {
    if (!isParked(error) || isRunaway(error)) throw error
    // The checkpoint may lack what a mend added. If the rules are at fault, this finds their first difference.
    const fold = await foldFromStart(shard, rules, definition)
    await dropCheckpoint(shard, definition.id)
    return fold
  }
}

/** A battle keeps only its latest checkpoint. One too large to save is left out, and the log stands in for it. */
export async function saveCheckpoint(shard: Shard, id: string, checkpoint: Checkpoint): Promise<void> {
  const { position, hash, state } = checkpoint
  await checkFitsPacket(shard, state, 'a checkpoint')
  await shard.use((db) =>
    db
      .insertInto('lasthit_checkpoints')
      .columns(['battle_id', 'position', 'hash', 'state'])
      // A node that was frozen must not bring back what an erasure has deleted.
      .expression(sql`SELECT ${id}, ${position}, ${hash}, ${state} FROM DUAL
        WHERE NOT EXISTS (SELECT 1 FROM lasthit_outcomes WHERE battle_id = ${id} AND pruned > 0)`)
      .onDuplicateKeyUpdate({
        hash: sql`IF(VALUES(position) >= position, VALUES(hash), hash)`,
        state: sql`IF(VALUES(position) >= position, VALUES(state), state)`,
        // Last, because each assignment sees the ones before it.
        position: sql`GREATEST(position, VALUES(position))`,
      })
      .execute(),
  )
}

export async function dropCheckpoint(shard: Shard, id: string): Promise<void> {
  await shard.use((db) => db.deleteFrom('lasthit_checkpoints').where('battle_id', '=', id).execute())
}
