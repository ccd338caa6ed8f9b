import { z } from 'zod'
import { canonicalJson } from '../../protocol/json.js'
import { idSchema } from '../../protocol/values.js'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { Fault, Place } from '../spreadsheets/fault.js'
import { columnKey } from '../spreadsheets/header.js'
import { type Fields, fieldsOf } from './fields.js'
import type { Findings } from './findings.js'
import { readRow, refuseOtherCells, type Values } from './row.js'
import { placeOf, type Sheet, type SheetRow } from './sheet.js'

/** A file of named lists, such as reward tables. The rows that share an ID make one list, in their order. */
export class Tables {
  readonly #name: string
  readonly #sheet: Sheet | undefined
  readonly #findings: Findings
  readonly #rows = new Map<string, SheetRow[]>()
  readonly #spellings = new Map<string, string>()
  readonly #used = new Set<string>()
  readonly #idSchema = z.object({ id: idSchema })
  readonly #idFields = fieldsOf(this.#idSchema)
  readonly #slicer = new TimeSlicer()

  private constructor(name: string, sheet: Sheet | undefined, findings: Findings) {
    this.#name = name
    this.#sheet = sheet
    this.#findings = findings
  }

  static async of(name: string, sheet: Sheet | undefined, findings: Findings): Promise<Tables> {
    const tables = new Tables(name, sheet, findings)
    if (!sheet) return tables
    for (const row of sheet.rows) {
      await tables.#slicer.pause()
      tables.#file(sheet, row)
    }
    return tables
  }

  /** The list that a boss names at `from`, or nothing once it is reported that there is none. */
  read(id: string, fields: Fields, from: Place): Values[] | undefined {
    const [sheet, rows] = [this.#sheet, this.#rows.get(id)]
    if (!sheet || !rows) {
      const why = sheet
        ? `${sheet.file} has no such ID`
        : `there is no ${this.#name}.csv, .tsv, .xlsx or .json`
      if (sheet?.readable !== false)
        this.#findings.add({ ...from, message: `names ${JSON.stringify(id)}, but ${why}` })
      return undefined
    }
    this.#used.add(id)
    const seen = new Map<string, number>()
    return rows.map((row) => {
      refuseOtherCells(sheet, row, [this.#idFields, fields], this.#name, this.#findings)
      const values = readRow(sheet, row, fields, this.#findings)
      // A row with a cell that could not be read is known by its text.
      const whole = Object.keys(values).length === row.cells.size - 1
      const content = canonicalJson(whole ? values : [...row.cells])
      const twin = seen.get(content)
      if (twin)
        this.#findings.add({ ...placeOf(sheet, row.row, ''), message: `is a duplicate of row ${twin}` })
      else seen.set(content, row.row)
      return values
    })
  }

  /** Where a path within a list is. The list as a whole is at its first ID. */
  locate(id: string, [index, ...rest]: readonly PropertyKey[]): Place {
    const row = this.#rows.get(id)?.[Number(index ?? 0)]?.row
    return this.#sheet ? placeOf(this.#sheet, row, index === undefined ? 'id' : rest.join('.')) : {}
  }

  /** Checks the lists that no boss has read against `schema`, and returns a note about each. */
  async checkUnused(schema: z.ZodArray<z.ZodType>): Promise<Fault[]> {
    const fields = fieldsOf(schema.element)
    const notes: Fault[] = []
    for (const id of [...this.#rows.keys()].filter((id) => !this.#used.has(id))) {
      await this.#slicer.pause()
      const { error } = schema.safeParse(this.read(id, fields, {}), { reportInput: true })
      this.#findings.addIssues(error?.issues ?? [], (path) => this.locate(id, path))
      notes.push({ ...this.locate(id, []), message: `no boss uses ${JSON.stringify(id)}` })
    }
    return notes
  }

  #file(sheet: Sheet, row: SheetRow): void {
    const { data, error } = this.#idSchema.safeParse(readRow(sheet, row, this.#idFields, this.#findings), {
      reportInput: true,
    })
    const place = placeOf(sheet, row.row, 'id')
    this.#findings.addIssues(error?.issues ?? [], () => place)
    if (!data) return
    // A slip in one row's ID would otherwise just take that row out of its list.
    const id = this.#spellings.get(columnKey(data.id)) ?? data.id
    this.#spellings.set(columnKey(id), id)
    if (id !== data.id)
      this.#findings.add({
        ...place,
        message: `${JSON.stringify(data.id)} is spelt ${JSON.stringify(id)} above`,
      })
    else if (this.#rows.has(id)) this.#rows.get(id)?.push(row)
    else this.#rows.set(id, [row])
  }
}
