export const HEADER_WITHIN_ROWS = 20

export interface Header {
  readonly index: number
  /** The required titles that it lacks. */
  readonly missing: readonly string[]
}

/** `Player ID`, `player_id` and `playerId` are one column, `playerid`. */
export function columnKey(title: string): string {
  return title
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s._-]/g, '')
}

export function isRemark(key: string): boolean {
  return /^(#|(notes?|comments?|remarks?|memo|メモ|備考)$)/.test(key)
}

/**
 * The row with the most of the required titles. A row of labels such as `ID,名前` may have them too, so of
 * two such rows the one that looks more like field names wins.
 */
export function findHeader(records: readonly (readonly string[])[], required: readonly string[]): Header {
  let best = { index: 0, missing: required, likeness: 0 }
  for (const [index, record] of records.slice(0, HEADER_WITHIN_ROWS).entries()) {
    // Data has begun, and taking a later row for the header would drop it.
    if (best.missing.length === 0 && record.some((cell) => /^\p{Nd}/u.test(cell))) break
    const keys = record.map(columnKey)
    const missing = required.filter((title) => !keys.includes(columnKey(title)))
    const likeness =
      keys.filter((key) => /^[a-z]/.test(key) || isRemark(key)).length +
      required.filter((title) => record.includes(title)).length
    if ((best.missing.length - missing.length || likeness - best.likeness) > 0)
      best = { index, missing, likeness }
  }
  return best
}
