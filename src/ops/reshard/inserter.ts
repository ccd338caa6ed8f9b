import { LasthitError } from '../../protocol/errors.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { quoteName, type RawRow, withRaw } from './raw.js'
import type { Shape } from './shape.js'

const VALUES_PER_INSERT = 5000
const BYTES_PER_INSERT = 1024 * 1024

/** Gathers one table's rows for one shard into statements of bounded size. */
export class Inserter {
  readonly #shard: Shard
  readonly #shape: Shape
  #rows: RawRow[] = []
  #bytes = 0

  constructor(shard: Shard, shape: Shape) {
    this.#shard = shard
    this.#shape = shape
  }

  async add(row: RawRow): Promise<void> {
    const bytes = row.reduce((sum, value) => sum + (value?.length ?? 0), 0)
    // Before adding, so that a row near the packet limit travels alone.
    if (this.#bytes + bytes > BYTES_PER_INSERT || this.#rows.length * row.length >= VALUES_PER_INSERT)
      await this.flush()
    // A copy, because a value is a view that keeps its whole network chunk alive.
    this.#rows.push(row.map((value) => value && Buffer.from(value)))
    this.#bytes += bytes
  }

  async flush(): Promise<void> {
    const rows = this.#rows
    if (rows.length === 0) return
    this.#rows = []
    this.#bytes = 0
    const { name, columns } = this.#shape
    const tuple = `(${columns.map((column) => column.write)})`
    // Prepared, because bytes written into the statement would take twice their size.
    const statement = `INSERT INTO ${quoteName(name)} (${columns.map((column) => column.name)})
      VALUES ${rows.map(() => tuple)}`
    await withRaw(this.#shard, async (sql) => {
      await sql.execute(statement, rows.flat())
      sql.unprepare(statement)
    }).catch((error) => {
      if (!isDuplicate(error)) throw error
      const why = `Rows of ${name} from different shards have the same key (${error.message}).`
      throw new LasthitError(
        'key_clash',
        `${why} Make the keys unique and run this again, or give up with --cancel.`,
      )
    })
  }
}
