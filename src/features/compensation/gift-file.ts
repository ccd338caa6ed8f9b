import type { z } from 'zod'
import { reasonSchema } from '../../ledger/entries.js'
import { LasthitError } from '../../protocol/errors.js'
import { idSchema, itemSchema, parseOrThrow } from '../../protocol/values.js'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { ShardMap } from '../../store/mysql/shard-map.js'
import { readInteger } from '../spreadsheets/cells.js'
import type { Fault } from '../spreadsheets/fault.js'
import type { SourceFile } from '../spreadsheets/grid.js'
import { columnKey } from '../spreadsheets/header.js'
import { type Layout, readTable } from '../spreadsheets/table.js'

/** One row of a compensation file. */
export interface Gift {
  readonly row: number
  readonly player: string
  readonly item: string
  readonly amount: number
  readonly reason: string
}

export interface GiftFile {
  /** The rows that have no fault. */
  readonly gifts: Gift[]
  readonly faults: Fault[]
  /** The titles of columns that are not read. */
  readonly ignored: string[]
}

const LAYOUT: Layout = { required: ['player', 'item', 'amount'], optional: ['reason'], prose: ['reason'] }

/** Reads every row, so that all the faults can be reported at once. `reason` is for rows that give none. */
export async function readGifts(file: SourceFile, map: ShardMap, reason: string): Promise<GiftFile> {
  const table = await readTable(file, LAYOUT)
  const faults = [...table.faults]
  const damagedRows = new Set(faults.map(({ row }) => row))
  const damagedCells = new Set(faults.map(({ row, column = '' }) => `${row} ${columnKey(column)}`))
  const gifts = new Map<string, Gift>()
  const valid = <T>(schema: z.ZodType<T>, value: unknown): T => parseOrThrow(schema, value, 'bad_cell')
  const readId = (text: string): string => valid(idSchema, text)
  const readPlayer = (text: string): string => {
    // A studio's `shardOf` may throw for an ID that is not one of its own.
    map.indexOf(readId(text))
    return text
  }

  const slicer = new TimeSlicer()
  for (const { row, cells } of table.rows) {
    await slicer.pause()
    const read = <T>(column: string, parse: (text: string) => T, fallback?: string): T | undefined => {
      if (damagedCells.has(`${row} ${column}`)) return undefined
      const text = cells.get(column) ?? fallback
      try {
        if (text === undefined) throw new LasthitError('bad_cell', 'is empty')
        return parse(text)
      } catch (error) {
        faults.push({ row, column, message: (error as Error).message })
        return undefined
      }
    }
    const player = read('player', readPlayer)
    const item = read('item', readId)
    const amount = read('amount', (text) =>
      valid(itemSchema.shape.amount, readInteger(text, table.decimalMark)),
    )
    const why = read('reason', (text) => valid(reasonSchema, text), reason)
    if (player === undefined || item === undefined || amount === undefined || why === undefined) continue
    if (damagedRows.has(row)) continue
    const key = JSON.stringify([player, item])
    const earlier = gifts.get(key)
    if (earlier)
      faults.push({ row, message: `${player} already gets ${item} in row ${earlier.row}. Keep one row` })
    else gifts.set(key, { row, player, item, amount, reason: why })
  }
  if (table.rows.length === 0 && faults.length === 0) faults.push({ message: 'has no rows under its header' })
  const ignored = table.columns.filter(({ isRead }) => !isRead)
  return { gifts: [...gifts.values()], faults, ignored: ignored.map(({ title }) => title) }
}
