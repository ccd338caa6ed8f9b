import { z } from 'zod'
import { battleRequestSchema, draftBattle } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import type { RuleBook } from '../../engine/rule-book.js'
import { shownView } from '../../engine/summary.js'
import { callWithinLimit } from '../../engine/time-limit.js'
import { idSchema } from '../../protocol/values.js'
import type { Rules } from '../../rules/rules.js'
import type { Place } from '../spreadsheets/fault.js'
import { columnKey } from '../spreadsheets/header.js'
import { type Fields, fieldsOf } from './fields.js'
import type { Findings } from './findings.js'
import { readRow, refuseOtherCells, setAt, type Values, valueAt } from './row.js'
import { placeOf, type Sheet, type SheetRow } from './sheet.js'
import type { Tables } from './tables.js'

const headSchema = z.object({
  id: idSchema,
  rules: idSchema.default('raid'),
  version: z.int().positive().optional(),
})

const tickSchema = battleRequestSchema.pick({ tickMs: true })

/** What a battle is created from: the same as in a request, with no default filled in. */
export const bossSchema = z.object({
  id: z.string(),
  rules: z.string(),
  version: z.int().optional(),
  tickMs: z.int().optional(),
  config: z.record(z.string(), z.unknown()),
})
export type Boss = z.infer<typeof bossSchema>

interface Reference {
  readonly path: readonly string[]
  readonly tables: Tables
  readonly id: string
}

export interface BossParts {
  readonly rules: RuleBook
  readonly phases: Tables
  readonly rewards: Tables
  readonly findings: Findings
}

/** Turns each row into a config, and has the row's own mode judge it. */
export class BossReader {
  readonly #sheet: Sheet
  readonly #parts: BossParts
  readonly #headFields = fieldsOf(headSchema)
  readonly #tickFields = fieldsOf(tickSchema)
  readonly #fields = new Map<Rules, Fields>()
  readonly #rowOf = new Map<unknown, number>()

  constructor(sheet: Sheet, parts: BossParts) {
    this.#sheet = sheet
    this.#parts = parts
  }

  /** What it returns is sound only if there are no findings. */
  read(row: SheetRow): Boss | undefined {
    const { findings, rules } = this.#parts
    const at = (column: string): Place => placeOf(this.#sheet, row.row, column)
    const head = readRow(this.#sheet, row, this.#headFields, findings)
    const { error } = headSchema.safeParse(head, { reportInput: true })
    findings.addIssues(error?.issues ?? [], (path) => at(path.join('.')))
    const twin = this.#rowOf.get(head.id)
    if (twin)
      findings.add({ ...at('id'), message: `${JSON.stringify(head.id)} is a duplicate of row ${twin}` })
    else if (head.id !== undefined) this.#rowOf.set(head.id, row.row)

    // A row whose ID is at fault still has the rest of its cells checked.
    const { data: named } = headSchema.omit({ id: true }).safeParse(head)
    if (!named) return undefined
    let mode: Rules
    try {
      mode = rules.choose(named.rules, named.version)
    } catch {
      const known = rules.all.map(({ name, version }) => `${name} ${version}`).join(', ')
      const column = rules.all.some(({ name }) => name === named.rules) ? 'version' : 'rules'
      findings.add({
        ...at(column),
        message: `${head[column] ?? named.rules} is not among ${known}. Rules of your own need --config`,
      })
      return undefined
    }
    const fields = this.#fields.get(mode) ?? fieldsOf(mode.config)
    this.#fields.set(mode, fields)
    refuseOtherCells(this.#sheet, row, [this.#headFields, this.#tickFields, fields], mode.name, findings)
    // A mode whose config has a field of that name keeps the column.
    const tick = fields.has(columnKey('tickMs')) ? {} : this.#readTick(row, at)
    return { id: String(head.id), ...named, ...tick, config: this.#readConfig(row, mode, fields, at) }
  }

  #readTick(row: SheetRow, at: (column: string) => Place): Pick<Boss, 'tickMs'> | undefined {
    const { findings } = this.#parts
    const cells = readRow(this.#sheet, row, this.#tickFields, findings)
    const { data, error } = tickSchema.safeParse(cells, { reportInput: true })
    findings.addIssues(error?.issues ?? [], (path) => at(path.join('.')))
    return data
  }

  #readConfig(row: SheetRow, mode: Rules, fields: Fields, at: (column: string) => Place): Values {
    const { findings } = this.#parts
    const config = readRow(this.#sheet, row, fields, findings)
    // Left to its default, this would let a stray row or a cleared cell be published as a boss.
    if (fields.has('hp') && !row.cells.has('hp')) findings.add({ ...at('hp'), message: 'is missing' })
    const references = this.#fillLists(config, fields, at)

    const { data, error } = callWithinLimit('config', () =>
      mode.config.safeParse(config, { reportInput: true }),
    )
    for (const [key, { path }] of fields) {
      const backOn =
        row.cells.has(key) && valueAt(config, path) === undefined && valueAt(data, path) !== undefined
      if (backOn) findings.add({ ...at(key), message: `can't be switched off in ${mode.name}` })
    }
    findings.addIssues(error?.issues ?? [], (path) => {
      const list = references.find((one) => one.path.every((name, depth) => path[depth] === name))
      return list ? list.tables.locate(list.id, path.slice(list.path.length)) : at(path.join('.'))
    })
    try {
      if (!error) rehearse(mode, config)
    } catch (failure) {
      findings.add({ ...at(''), message: `${mode.name} can't set this up: ${(failure as Error).message}` })
    }
    return config
  }

  /** Puts the rows of a table wherever the config has its ID in place of a list. */
  #fillLists(config: Values, fields: Fields, at: (column: string) => Place): Reference[] {
    return [...fields.values()].flatMap(({ path, rows }) => {
      const id = valueAt(config, path)
      if (!rows || typeof id !== 'string') return []
      const tables = path.at(-1) === 'phases' ? this.#parts.phases : this.#parts.rewards
      const list = tables.read(id, rows, at(path.join('.')))
      setAt(config, path, list ?? [])
      return list ? [{ path, tables, id }] : []
    })
  }
}

/** All that creating a battle does before it is stored, with one player to a team. */
function rehearse(mode: Rules, config: Values): void {
  const teams = Array.from({ length: mode.teams?.count ?? 0 }, (_, side) => ({
    id: `${side}`,
    players: [`${side}`],
  }))
  shownView(new Fold(mode, { ...draftBattle('check', { config, teams }, mode), createdAt: 0, seed: 'check' }))
}
