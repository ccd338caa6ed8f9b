/** A scan of a whole table takes far longer than the statements of a node. */
export const SCAN_TIMEOUT_MS = 60 * 60 * 1000

export interface AuditReport {
  battles: number
  outcomes: number
  ledgerRows: number
  /** Each names a guarantee that does not hold, and where. */
  readonly breaches: string[]
  /** What is still under way, or could not be checked. */
  readonly notes: string[]
}

export function quoted(id: string): string {
  return JSON.stringify(id)
}
