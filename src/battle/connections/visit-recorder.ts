import { sql } from 'kysely'
import type { Fold } from '../../engine/fold.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Tables } from '../../store/mysql/tables.js'

/** Nothing is noted later than this after the end, so visits to old battles add no rows. */
export const LATE_LIMIT_MS = 5 * 60 * 1000
export const FLUSH_MS = 250
const ROWS_PER_STATEMENT = 1000
const MAX_WAITING = 50_000

type Row = Tables['lasthit_sightings']

/**
 * Notes who came to which battle, and whose action came too late for its log: one row for each player and battle.
 * `explain` and the lobby read them. No answer waits for a note, so a node that is killed loses its last few.
 */
export class VisitRecorder {
  readonly #shards: Shards
  readonly #waiting: ReadonlyMap<Shard, Map<string, Row>>

  constructor(shards: Shards) {
    this.#shards = shards
    this.#waiting = new Map(shards.all.map((shard) => [shard, new Map()]))
  }

  start(tasks: Tasks): void {
    for (const shard of this.#shards.all) tasks.every('noting players', FLUSH_MS, () => this.#flush(shard))
  }

  note(fold: Fold, player: string, what: 'join' | 'seated' | 'late'): void {
    const { definition } = fold
    const now = Date.now()
    const endedAt = (fold.ended && fold.state.endMark?.stamp) || now
    const waiting = this.#waiting.get(this.#shards.of(definition.id))
    if (!waiting || waiting.size >= MAX_WAITING || now - endedAt > LATE_LIMIT_MS) return
    const key = JSON.stringify([definition.id, player])
    const row = waiting.get(key) ?? {
      battle_id: definition.id,
      player_id: player,
      seen_at: now,
      late_at: null,
      name: null,
      seated_at: null,
    }
    if (what === 'seated')
      waiting.set(key, { ...row, name: fold.nameOf(player), seated_at: row.seated_at ?? now })
    else waiting.set(key, what === 'late' && row.late_at === null ? { ...row, late_at: now } : row)
  }

  /** Writes what is left, for a node that is stopping. */
  async finish(): Promise<void> {
    await Promise.all(this.#shards.all.map((shard) => this.#flush(shard)))
  }

  async #flush(shard: Shard): Promise<void> {
    const waiting = this.#waiting.get(shard) ?? new Map<string, Row>()
    // In one order on every node, or two statements could deadlock.
    const entries = [...waiting].sort(([a], [b]) => (a < b ? -1 : 1))
    while (entries.length > 0) {
      const some = entries.splice(0, ROWS_PER_STATEMENT)
      await shard.use((db) =>
        db
          .insertInto('lasthit_sightings')
          .values(some.map(([, row]) => row))
          .onDuplicateKeyUpdate({
            late_at: sql`COALESCE(LEAST(late_at, VALUES(late_at)), late_at, VALUES(late_at))`,
            name: sql`COALESCE(name, VALUES(name))`,
            seated_at: sql`COALESCE(seated_at, VALUES(seated_at))`,
          })
          .execute(),
      )
      // A row that was replaced meanwhile says more than the one that was written.
      for (const [key, row] of some) if (waiting.get(key) === row) waiting.delete(key)
    }
  }
}
