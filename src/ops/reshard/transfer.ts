import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { escape as escapeValue } from 'mysql2'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { ShardMap } from '../../store/mysql/shard-map.js'
import { Inserter } from './inserter.js'
import { deleteRows, quoteName, type RawRow, scan } from './raw.js'
import type { Shape } from './shape.js'

const OWNERS_PER_DELETE = 1000

/** The shards before and after. Buckets move only from an old shard to an added one. */
export interface Layout {
  readonly old: readonly Shard[]
  readonly added: readonly Shard[]
  readonly before: ShardMap
  readonly after: ShardMap
}

/** Told how many more rows are done. */
export type Advance = (rows: number) => void

/** Counts, copies, verifies and removes the rows of one table that change shard. Each step can be repeated. */
export class Transfer {
  readonly shape: Shape
  readonly #layout: Layout

  constructor(shape: Shape, layout: Layout) {
    this.shape = shape
    this.#layout = layout
  }

  /** It refuses a row that is not on its owner's shard, the mark of a wrong column or a wrong `shardOf`. */
  async count(): Promise<{ rows: number; moving: number }> {
    const counts = { rows: 0, moving: 0 }
    for (const shard of this.#layout.old) {
      await this.#scanOwners(shard, (id, rows) => {
        const home = id === undefined ? shard.index : this.#layout.before.indexOf(id)
        if (home !== shard.index) {
          const found = `${this.shape.name} on shard ${shard.index} has a row of ${JSON.stringify(id)}`
          throw new LasthitError('bad_table', `${found}, who lives on shard ${home}. Is the column right?`)
        }
        counts.rows += rows
        if (this.#targetOf(id)) counts.moving += rows
      })
    }
    return counts
  }

  async copy(advance: Advance): Promise<void> {
    const { added } = this.#layout
    for (const shard of added) await deleteRows(shard, this.shape.name)
    const inserters = new Map(added.map((shard) => [shard, new Inserter(shard, this.shape)]))
    await this.#scanMoving((target, row) => {
      advance(1)
      return inserters.get(target)?.add(row)
    })
    for (const inserter of inserters.values()) await inserter.flush()
  }

  /** Reads both sides afresh, and returns the shards that don't hold exactly the rows that they should. */
  async verify(advance: Advance): Promise<Shard[]> {
    // Sums of hashes, which don't depend on the order of rows, and cancel out if the two sides are alike.
    const sums = new Map<Shard, bigint>()
    const add = (shard: Shard, hash: bigint): void => void sums.set(shard, (sums.get(shard) ?? 0n) + hash)
    await this.#scanMoving((target, row) => {
      advance(1)
      add(target, hashOf(row))
    })
    for (const shard of this.#layout.added) await this.#scanRows(shard, (_, row) => add(shard, -hashOf(row)))
    return [...sums].filter(([, sum]) => sum !== 0n).map(([shard]) => shard)
  }

  /** Deletes from the old shards what they no longer own. */
  async remove(advance: Advance): Promise<void> {
    const { name, owner, ownerColumn } = this.shape
    for (const shard of this.#layout.old) {
      const ids: string[] = []
      const flush = async (): Promise<void> => {
        const list = escapeValue(ids.splice(0))
        // The first test can use an index. The second spares "Ann" when a collation takes her for "ann".
        if (list) await deleteRows(shard, name, `${ownerColumn} IN (${list}) AND ${owner} IN (${list})`)
      }
      await this.#scanOwners(shard, async (id, rows) => {
        if (id === undefined || !this.#targetOf(id)) return
        if (ids.push(id) === OWNERS_PER_DELETE) await flush()
        advance(rows)
      })
      await flush()
    }
  }

  /** Undefined for a row that stays, as one with no owner does. */
  #targetOf(id: string | undefined): Shard | undefined {
    const { added, after, before } = this.#layout
    return id === undefined ? undefined : added[after.indexOf(id) - before.count]
  }

  async #scanMoving(onRow: (target: Shard, row: RawRow) => Promise<void> | void): Promise<void> {
    // An owner's rows mostly come together, and `shardOf` costs a hash.
    let last: { id?: string; target?: Shard } = {}
    for (const shard of this.#layout.old) {
      await this.#scanRows(shard, (id, row) => {
        if (id !== last.id) last = { id, target: this.#targetOf(id) }
        return last.target && onRow(last.target, row)
      })
    }
  }

  #scanRows(
    shard: Shard,
    onRow: (id: string | undefined, row: RawRow) => Promise<void> | void,
  ): Promise<void> {
    const { name, owner, columns } = this.shape
    const select = `SELECT ${owner}, ${columns.map((column) => column.read)} FROM ${quoteName(name)}`
    return scan(shard, select, ([id, ...row]) => onRow(this.#decode(id), row))
  }

  #scanOwners(
    shard: Shard,
    onOwner: (id: string | undefined, rows: number) => Promise<void> | void,
  ): Promise<void> {
    const select = `SELECT ${this.shape.owner}, COUNT(*) FROM ${quoteName(this.shape.name)} GROUP BY 1`
    return scan(shard, select, ([id, rows]) => onOwner(this.#decode(id), Number(rows?.toString())))
  }

  #decode(id: Buffer | null | undefined): string | undefined {
    if (!id || isUtf8(id)) return id?.toString()
    throw new LasthitError(
      'bad_table',
      `${this.shape.name} has an ID that is not UTF-8: 0x${id.toString('hex')}.`,
    )
  }
}

function hashOf(row: RawRow): bigint {
  const hash = createHash('sha256').update(row.map((value) => value?.length ?? -1).join())
  for (const value of row) hash.update(':').update(value ?? '')
  return BigInt(`0x${hash.digest('hex')}`)
}
