import { randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { LasthitError } from '../../../protocol/errors.js'
import { errnoOf, isConflict } from '../../../store/mysql/errors.js'
import { barrier, type Shard } from '../../../store/mysql/shard.js'
import { type Db, NOW_MS } from '../../../store/mysql/tables.js'
import { Branch } from './branch.js'
import { Lanes } from './lanes.js'
import { recover, xidSql } from './xid.js'

const TIMEOUT_MS = 8000
const DEADLOCK = 1213
const DEADLOCK_TRIES = 10

/** A change to two shards, which may be one and the same. */
export interface Change {
  /** Runs first, in the branch that gets prepared. It returns false if there is nothing to change. */
  readonly first: { readonly shard: Shard; run(db: Db): Promise<boolean> }
  readonly second: { readonly shard: Shard; run(db: Db): Promise<unknown> }
}

/**
 * Commits a change on two shards, or on neither. The first branch is prepared; the second carries the decision's
 * row and commits in one phase, so that its commit is the decision and it is never left in doubt.
 *
 * The row is inserted before the first branch is prepared. Whoever finds a prepared branch and locks that row
 * therefore waits until the second branch has committed or is gone for good, however long this node is frozen.
 */
export class Coordinator {
  readonly #lanes = new Lanes()
  readonly #tags = new Map<Shard, string>()

  /** Returns whether anything changed. If it fails as `unavailable`, it may still take effect. */
  async commit(change: Change): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#lanes.run(change.first.shard, change.second.shard, () => this.#attempt(change))
      } catch (error) {
        if (!isConflict(error)) throw error
        if (errnoOf(error) === DEADLOCK && tries < DEADLOCK_TRIES) continue
        throw new LasthitError('unavailable', 'An earlier change to this player or guild has not finished.')
      }
    }
  }

  #attempt({ first, second }: Change): Promise<boolean> {
    return first.shard === second.shard ? commitTogether(first, second) : this.#commitApart(first, second)
  }

  #commitApart(first: Change['first'], second: Change['second']): Promise<boolean> {
    const id = randomBytes(16).toString('hex')
    return first.shard.use(async (db, connection) => {
      const tag = await this.#tagOf(db, first.shard)
      const branch = new Branch(db, connection, xidSql({ id, tag, decider: second.shard.index }))
      return branch.run(async () => {
        await first.shard.timeline.blockDumps(db)
        if (!(await first.run(db))) {
          await branch.rollBack()
          // "Nothing to change" was learned by reading, and is about to be acknowledged.
          await barrier(db)
          return false
        }
        await inOnePhase(second.shard, async (decider) => {
          await second.run(decider)
          await decider.insertInto('lasthit_xa_decisions').values({ xid: id, decided_at: NOW_MS }).execute()
          await branch.prepare(first.shard)
        })
        await branch.commit()
        return true
      })
    }, TIMEOUT_MS)
  }

  /** It also proves that a branch left on this shard could be found again. */
  async #tagOf(db: Db, shard: Shard): Promise<string> {
    const tag = this.#tags.get(shard) ?? (await recover(db, shard)).tag
    this.#tags.set(shard, tag)
    return tag
  }
}

function commitTogether(first: Change['first'], second: Change['second']): Promise<boolean> {
  return inOnePhase(first.shard, async (db) => {
    const changed = await first.run(db)
    await (changed ? second.run(db) : barrier(db))
    return changed
  })
}

/**
 * An ordinary transaction and not XA's own one-phase commit, which MariaDB with a binary log can bring back
 * as prepared after a crash. Not `shard.transaction` either, whose slots belong to deliveries.
 */
function inOnePhase<T>(shard: Shard, work: (db: Db) => Promise<T>): Promise<T> {
  return shard.use(async (db, connection) => {
    await shard.timeline.begin(db)
    try {
      const result = await work(db)
      await sql`COMMIT /* ONE PHASE */`.execute(db)
      return result
    } catch (error) {
      await sql`ROLLBACK`.execute(db).catch(() => connection.destroy())
      throw error
    }
  }, TIMEOUT_MS)
}
