import { sql } from 'kysely'
import pLimit from 'p-limit'
import type { Shard } from '../mysql/shard.js'
import { type Db, NOW_MS } from '../mysql/tables/index.js'
import type { Battles } from './battles.js'
import { isUnknownFormat } from './fold/log-format.js'
import { isParked } from './parking.js'
import type { BattleParts } from './parts.js'
import { CLAIM_MS, readBattle, type StoredBattle } from './store/battle-rows.js'
import { summarizeEnd } from './summary.js'
import { unpark } from './unpark.js'

const SWEEP_MS = 1000
/** The most that one node takes from one shard in a sweep. A mass close is shared out, and never a stampede. */
const BATTLES_PER_SWEEP = 100
const CONCURRENCY = 4
const MAX_BACK_OFF_MS = 60_000

/** Finds in MySQL the battles that need a node and have none: due, grown and gone quiet, unpaid, or parked. */
export class Sweeper {
  readonly #parts: BattleParts
  readonly #battles: Battles
  /** The battles whose payout this node has under way. */
  readonly #paying = new Set<string>()

  constructor(parts: BattleParts, battles: Battles) {
    this.#parts = parts
    this.#battles = battles
  }

  start(): void {
    for (const shard of this.#parts.shards.all)
      this.#parts.tasks.every('the sweeper', SWEEP_MS, () => this.#sweep(shard))
  }

  async #sweep(shard: Shard): Promise<void> {
    const ids = await shard.use((db) => this.#find(db))
    const limit = pLimit(CONCURRENCY)
    const visit = async (id: string): Promise<void> => {
      // A slow payout's claim is renewed too, or enough of them would fill every sweep and no battle would end.
      if (!(await shard.use((db) => claim(db, id))) || this.#paying.has(id)) return
      await this.#tend(await readBattle(shard, id))
    }
    // In a random order, so that nodes which found the same battles mostly claim different ones.
    const shuffled = ids.map((id) => ({ id, key: Math.random() })).sort((a, b) => a.key - b.key)
    await Promise.all(
      shuffled.map(({ id }) =>
        limit(visit, id).catch(
          (error) =>
            isParked(error) ||
            isUnknownFormat(error) ||
            this.#parts.tasks.report('a sweep', error, { battle: id }),
        ),
      ),
    )
  }

  async #find(db: Db): Promise<string[]> {
    const known = this.#parts.rules.all
    const rows = await db
      .selectFrom('lasthit_battles as b')
      .select('id')
      .where('sweep_at', '<=', NOW_MS)
      .where(({ or, exists, selectFrom, eb }) =>
        or([
          eb('due_at', '<=', NOW_MS),
          exists(
            selectFrom('lasthit_segments as s')
              .select('s.position')
              .whereRef('s.battle_id', '=', 'b.id')
              .where('s.position', '=', sql<number>`b.position + 1`),
          ),
        ]),
      )
      // Paying needs no rules. Anything else is left to a node that has them.
      .where(({ or, and, eb }) =>
        or([eb('status', '=', 'ended'), ...known.map(({ name, version }) => and({ rules: name, version }))]),
      )
      .orderBy('sweep_at')
      .limit(BATTLES_PER_SWEEP)
      .execute()
    return rows.map((row) => row.id)
  }

  async #tend(stored: StoredBattle): Promise<void> {
    const { definition, verdict, status, summary } = stored
    const { id } = definition
    if (verdict) {
      // Not awaited: a player's shard that hangs must not hold up the battles of this one.
      this.#paying.add(id)
      const payout = this.#parts.closer
        .settle(definition, verdict, 'again', summarizeEnd(summary, verdict))
        .finally(() => this.#paying.delete(id))
      this.#parts.tasks.run('payout', payout, { battle: id })
      return
    }
    if (status === 'parked') await unpark(this.#parts, stored)
    // A loaded battle fires its own timers and closes itself.
    const battle = await this.#battles.open(id)
    await battle.catchUp()
    await battle.bookmarks.saveProgress().catch((error) => {
      if (!isParked(error)) throw error
      this.#battles.park(definition, error)
    })
  }
}

/** Keeps other sweepers off for a while: the longer that payment or mending has been due, the longer. */
async function claim(db: Db, id: string): Promise<boolean> {
  const backOff = sql`LEAST(${MAX_BACK_OFF_MS}, GREATEST(${CLAIM_MS}, (${NOW_MS} - due_at) DIV 4))`
  const { numUpdatedRows } = await db
    .updateTable('lasthit_battles')
    .set({ sweep_at: sql`${NOW_MS} + IF(status IN ('ended', 'parked'), ${backOff}, ${CLAIM_MS})` })
    .where('id', '=', id)
    .where('sweep_at', '<=', NOW_MS)
    .executeTakeFirstOrThrow()
  return numUpdatedRows > 0
}
