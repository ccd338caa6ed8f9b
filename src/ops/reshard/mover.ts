import { setTimeout as sleep } from 'node:timers/promises'
import { readMaintenance, writeMaintenance } from '../../battle/maintenance-row.js'
import { resolveBranch } from '../../features/guilds/xa/resolver.js'
import { listBranches } from '../../features/guilds/xa/xid.js'
import { LasthitError } from '../../protocol/errors.js'
import { migrateTables } from '../../store/migrations/migrate.js'
import { checkIdentity, OPEN_NOTICE, readIdentity } from '../../store/mysql/identity.js'
import { barrier, type Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { findUsers, inUse } from '../../store/mysql/users.js'
import { copyErasures } from './erasures.js'
import type { Journal, Move } from './journal.js'
import { noticeOf, type Say, transfersOf } from './plan.js'
import { deleteRows } from './raw.js'
import { createLike, hasRows } from './shape.js'
import type { Advance, Layout, Transfer } from './transfer.js'

const PROGRESS_MS = 2000
const RESOLVE_TRIES = 50

export interface MoverParts {
  readonly shards: Shards
  readonly layout: Layout
  readonly journal: Journal
  readonly say: Say
  readonly ignoreSilentNodes: boolean
}

/** Takes a move through its phases. Each can be run again from its start, so a kill loses one table's work at most. */
export class Mover {
  readonly #parts: MoverParts
  #move: Move

  constructor(parts: MoverParts, move: Move) {
    this.#parts = parts
    this.#move = move
  }

  async finish(): Promise<void> {
    if (this.#move.phase === 'closing') await this.#close()
    if (this.#move.phase === 'copying') await this.#copy()
    if (this.#move.phase === 'removing') await this.#remove()
    // Every shard is whole by now, so a node that gets in before the last notice is gone does no harm.
    await this.#setNotices(this.#parts.shards.all, OPEN_NOTICE)
    await this.#parts.journal.clear()
  }

  /** Opens the old shards as they were, and empties the added ones. */
  async cancel(): Promise<void> {
    const { layout, journal, say } = this.#parts
    if (this.#move.phase === 'removing' || this.#move.phase === 'opening')
      throw new LasthitError('reshard_switched', 'The shards have been switched. Finish with --apply.')
    await this.#save({ phase: 'closing', done: [] })
    await this.#setNotices(layout.old, OPEN_NOTICE)
    for (const shard of layout.added) {
      // A new server that has died must not keep the old ones closed.
      await this.#release(shard).catch((error) => say(`Could not empty ${shard.name}: ${error.message}`))
    }
    await journal.clear()
  }

  async #close(): Promise<void> {
    const { shards, layout, say, ignoreSilentNodes } = this.#parts
    await this.#save({})
    await this.#setNotices(layout.old, noticeOf(this.#move))
    const users = await findUsers(layout.old, ignoreSilentNodes)
    if (users.length > 0) {
      await this.cancel()
      throw inUse(users)
    }
    say('The shards are closed to nodes.')
    if (layout.old.length > 1) for (const shard of layout.old) await settleBranches(shards, shard)
    for (const shard of layout.added) await this.#claim(shard)
    await this.#save({ phase: 'copying' })
  }

  async #copy(): Promise<void> {
    const transfers = await transfersOf(this.#move.owners, this.#parts.layout)
    await this.#forEachLeft(transfers, 'Copied', (transfer, advance) => transfer.copy(advance))
    // Never taken from an earlier run: the studio's backend may have written to its tables since.
    for (const transfer of transfers) {
      const { name } = transfer.shape
      const [wrong] = await this.#withProgress('Verified', name, async (advance) => transfer.verify(advance))
      if (!wrong) continue
      await this.#save({ done: this.#move.done.filter((table) => table !== name) })
      const remedy = 'Stop whatever writes to it and run this again, or give up with --cancel.'
      throw new LasthitError('reshard_differs', `${name} on ${wrong.name} differs from its source. ${remedy}`)
    }
    await this.#save({ phase: 'removing', done: [] })
  }

  async #remove(): Promise<void> {
    const { layout, say } = this.#parts
    for (const shard of layout.old)
      await shard.use((db) => db.updateTable('lasthit_shard').set({ shard_count: this.#move.to }).execute())
    say('Switched to the new map.')
    const transfers = await transfersOf(this.#move.owners, layout)
    await this.#forEachLeft(transfers, 'Removed', (transfer, advance) => transfer.remove(advance))
    await (layout.old[0] as Shard).use((db) => db.deleteFrom('lasthit_nodes').execute())
    await this.#save({ phase: 'opening', done: [] })
  }

  async #claim(shard: Shard): Promise<void> {
    const { old, after } = this.#parts.layout
    await migrateTables(shard)
    const { count, fingerprint } = after
    const row = {
      id: 1,
      shard_index: shard.index,
      shard_count: count,
      fingerprint,
      notice: noticeOf(this.#move),
    }
    const identity = await shard.use(async (db) => {
      await db.insertInto('lasthit_shard').values(row).onDuplicateKeyUpdate({ id: 1 }).execute()
      return db.selectFrom('lasthit_shard').selectAll().executeTakeFirstOrThrow()
    })
    // Two URLs may lead to one database.
    checkIdentity(shard.name, { ...identity, notice: null }, shard.index, after)
    const maintenance = await (old[0] as Shard).use(readMaintenance)
    await shard.use((db) => writeMaintenance(db, maintenance))
    for (const table of Object.keys(this.#move.owners)) await createLike(table, old[0] as Shard, shard)
    await copyErasures(old, shard)
  }

  async #release(shard: Shard): Promise<void> {
    if ((await shard.use(readIdentity))?.notice !== noticeOf(this.#move)) return
    for (const table of Object.keys(this.#move.owners))
      if (await hasRows(shard, table)) await deleteRows(shard, table)
    await deleteRows(shard, 'lasthit_erasures')
    await deleteRows(shard, 'lasthit_shard')
  }

  async #setNotices(shards: readonly Shard[], notice: string): Promise<void> {
    for (const shard of shards) {
      await shard.use(async (db) => {
        const update = db.updateTable('lasthit_shard').set({ notice })
        await (notice === OPEN_NOTICE ? update.where('notice', '=', noticeOf(this.#move)) : update).execute()
        // What a killed writer left visible is about to be copied, or relied on.
        await barrier(db)
      })
    }
  }

  async #forEachLeft(
    transfers: readonly Transfer[],
    verb: string,
    step: (transfer: Transfer, advance: Advance) => Promise<void>,
  ): Promise<void> {
    for (const transfer of transfers) {
      const { name } = transfer.shape
      if (this.#move.done.includes(name)) continue
      await this.#withProgress(verb, name, (advance) => step(transfer, advance))
      await this.#save({ done: [...this.#move.done, name] })
    }
  }

  async #withProgress<T>(verb: string, table: string, step: (advance: Advance) => Promise<T>): Promise<T> {
    let rows = 0
    const report = (): void =>
      this.#parts.say(`${verb} ${table}: ${rows} of ${this.#move.moving[table]} rows`)
    const timer = setInterval(report, PROGRESS_MS)
    const result = await step((more) => (rows += more)).finally(() => clearInterval(timer))
    if (rows > 0) report()
    return result
  }

  async #save(change: Partial<Move>): Promise<void> {
    this.#move = await this.#parts.journal.save({ ...this.#move, ...change })
  }
}

/** A prepared branch holds a row that no copy would see, and that its commit would leave on the old shard. */
async function settleBranches(shards: Shards, shard: Shard): Promise<void> {
  for (let tries = 0; tries < RESOLVE_TRIES; tries++) {
    const branches = await listBranches(shard)
    if (branches.length === 0) return
    for (const xid of branches) if (!(await resolveBranch(shards, shard, xid))) await sleep(100)
  }
  throw new LasthitError('unavailable', `${shard.name} has a prepared branch that a connection still holds.`)
}
