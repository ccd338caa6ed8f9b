import { z } from 'zod'
import { nestsDeeperThan } from '../../protocol/json.js'
import { MAX_JSON_DEPTH } from '../../protocol/limits.js'
import { type DecimalMark, readInteger, readNumber } from '../spreadsheets/cells.js'
import { CellError } from '../spreadsheets/fault.js'
import { columnKey } from '../spreadsheets/header.js'

type JsonSchema = z.core.JSONSchema.JSONSchema

/** A place in a config that a column can fill. */
export interface Field {
  readonly path: readonly string[]
  /** JSON Schema's name for it; none if the schema allows several. */
  readonly type?: string
  /** For a list of objects: the columns of its rows. */
  readonly rows?: Fields
}

/** By column key, parents before their children. */
export type Fields = ReadonlyMap<string, Field>

const YES = /^(yes|y|true|on|1|○|〇)$/i
const NO = /^(no|n|false|off|0|×)$/i

/** The columns that a schema allows, so that a studio's own mode needs no code to be in the catalog. */
export function fieldsOf(schema: z.ZodType): Fields {
  return collect(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }))
}

function collect(
  schema: JsonSchema,
  parent: readonly string[] = [],
  fields = new Map<string, Field>(),
): Fields {
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    const choices = ((property as JsonSchema).anyOf ?? [property as JsonSchema]).filter(
      ({ type }) => type !== 'null',
    )
    const child = (choices.length === 1 && choices[0]) || {}
    const types = [child.type ?? []].flat().filter((type) => type !== 'null')
    const items = child.items as JsonSchema | undefined
    const path = [...parent, name]
    const rows = items?.properties && collect(items)
    fields.set(columnKey(path.join('.')), { path, type: types.length === 1 ? types[0] : undefined, rows })
    collect(child, path, fields)
  }
  return fields
}

/** A cell's text as the value that its field takes. `false` for an object means that it is switched off. */
export function readCell(text: string, { path, type, rows }: Field, decimalMark: DecimalMark): unknown {
  if (type === 'string' || (rows && !text.startsWith('['))) return text
  if (type === 'integer' || type === 'number') {
    const read = type === 'integer' ? readInteger : readNumber
    const percent = /^(.*?)\s*[%％]$/.exec(text)?.[1]
    if (percent !== undefined && /percent$/i.test(path.join())) return read(percent, decimalMark)
    // A share, such as critChance. Dividing by 100 would add binary noise.
    if (percent !== undefined && type === 'number')
      return Number(`${read(percent, decimalMark).toFixed(10)}e-2`)
    return read(text, decimalMark)
  }
  if (type === 'boolean' || (type === 'object' && !text.startsWith('{'))) {
    if (NO.test(text)) return false
    if (YES.test(text)) return type === 'boolean' || {}
    throw new CellError(`${JSON.stringify(text)} is neither yes nor no`)
  }
  return readJsonCell(text, type === undefined)
}

function readJsonCell(text: string, orText: boolean): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    if (orText) return text
    throw new CellError(`must be JSON: ${(error as Error).message}`)
  }
  if (nestsDeeperThan(value, MAX_JSON_DEPTH)) throw new CellError(`may nest ${MAX_JSON_DEPTH} deep`)
  return value
}
