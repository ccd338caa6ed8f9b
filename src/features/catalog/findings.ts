import type { z } from 'zod'
import type { Fault, Place } from '../spreadsheets/fault.js'

/** Faults, one for each cell: a reward table that many bosses share would otherwise be reported for each. */
export class Findings {
  readonly #faults = new Map<string, Fault>()
  readonly #unreadRows = new Set<string>()

  add(fault: Fault): void {
    const { file, row, column, message } = fault
    const key = JSON.stringify([file, row, column ?? message])
    if (!this.#faults.has(key)) this.#faults.set(key, fault)
  }

  /** For a cell that is left out of its row, which must not then be reported as missing something. */
  addUnread(fault: Fault, row = fault.row): void {
    this.add(fault)
    this.#unreadRows.add(`${fault.file}:${row}`)
  }

  /** The issues must come from a parse with `reportInput`. */
  addIssues(issues: readonly z.core.$ZodIssue[], locate: (path: readonly PropertyKey[]) => Place): void {
    for (const issue of issues) {
      if (issue.code === 'unrecognized_keys') {
        for (const key of issue.keys) this.add({ ...locate([...issue.path, key]), message: 'is not a field' })
        continue
      }
      const place = locate(issue.path)
      const message =
        issue.code === 'invalid_type' && issue.input === undefined ? 'is missing' : issue.message
      if (message !== 'is missing' || !this.#unreadRows.has(`${place.file}:${place.row}`))
        this.add({ ...place, message })
    }
  }

  /** By file and row. */
  get all(): Fault[] {
    return [...this.#faults.values()].sort(
      (a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.row ?? 0) - (b.row ?? 0),
    )
  }
}
