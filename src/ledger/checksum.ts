import { hash } from 'node:crypto'
import { sql } from 'kysely'
import type { Tables } from '../store/mysql/tables.js'

export type LedgerRow = Tables['lasthit_ledger']

export const LEDGER_COLUMNS = [
  'player_id',
  'entry',
  'source_kind',
  'source_id',
  'source_index',
  'item',
  'amount',
  'reason',
  'created_at',
] as const satisfies (keyof LedgerRow)[]

/** 48 bits, which a JavaScript number holds exactly. */
const BYTES = 6

/**
 * A balance keeps the XOR of its ledger rows' hashes, so the audit notices a row that was edited even if the
 * sum still fits. It guards against mistakes; it is no signature.
 */
export function addToChecksum(checksum: number, row: LedgerRow): number {
  const text = LEDGER_COLUMNS.map(
    (column) => `${Buffer.byteLength(String(row[column]))}:${row[column]}`,
  ).join('')
  return Number(BigInt(checksum) ^ BigInt(`0x${hash('sha256', text).slice(0, BYTES * 2)}`))
}

/** The same hash, of a row of `lasthit_ledger`, as MySQL computes it. */
export const ROW_HASH = sql.raw<number>(
  `CAST(CONV(LEFT(SHA2(CONCAT(${LEDGER_COLUMNS.map((column) => `LENGTH(${column}), ':', ${column}`).join(', ')}), 256), ${BYTES * 2}), 16, 10) AS UNSIGNED)`,
)
