import type { Json } from '../../protocol/json.js'

/** The part of JSON Schema that makes a form. Whatever else a schema says, the server checks. */
export interface Schema {
  readonly type?: string
  readonly const?: Json
  readonly enum?: readonly Json[]
  readonly default?: Json
  readonly properties?: Readonly<Record<string, Schema>>
  readonly required?: readonly string[]
  readonly oneOf?: readonly Schema[]
  readonly anyOf?: readonly Schema[]
  readonly allOf?: readonly Schema[]
}

export interface Field {
  readonly name: string
  readonly kind: 'text' | 'number' | 'choice' | 'json'
  readonly required: boolean
  readonly choices: readonly Json[]
  readonly default?: Json
}

export interface Form {
  /** What the form's fixed values say, such as "swing". Empty if it has none. */
  readonly title: string
  readonly fields: readonly Field[]
  /** Takes the text of each field. It throws if a field's JSON is broken. */
  toValue(texts: readonly string[]): Json
}

/** One form for each shape that the schema allows, and for each of its `type`s. */
export function formsOf(schema: Schema): Form[] {
  const variants = schema.oneOf ?? schema.anyOf
  if (variants) return variants.flatMap(formsOf)
  const { properties } = schema
  if (properties?.type?.enum)
    return properties.type.enum.map((type) =>
      formOf({ ...schema, properties: { ...properties, type: { const: type } } }),
    )
  return schema.enum?.map((value) => formOf({ const: value })) ?? [formOf(schema)]
}

export function formOf(schema: Schema): Form {
  const parts = schema.allOf ?? [schema]
  if (schema.const !== undefined)
    return { title: String(schema.const), fields: [], toValue: () => schema.const ?? null }
  if (!parts.every((part) => part.properties)) {
    const field = fieldOf('value', schema, false)
    return { title: '', fields: [field], toValue: ([text = '']) => read(field, text) ?? null }
  }
  const required = parts.flatMap((part) => part.required ?? [])
  const properties = parts.flatMap((part) => Object.entries(part.properties ?? {}))
  const fixed = properties.flatMap(([name, one]) =>
    one.const === undefined ? [] : [[name, one.const] as const],
  )
  const fields = properties
    .filter(([, one]) => one.const === undefined)
    .map(([name, one]) => fieldOf(name, one, required.includes(name)))
  return {
    title: fixed.map(([, value]) => value).join(' '),
    fields,
    toValue(texts) {
      const given = fields.map((field, index) => [field.name, read(field, texts[index] ?? '')])
      return Object.fromEntries([...fixed, ...given.filter(([, value]) => value !== undefined)])
    },
  }
}

function fieldOf(name: string, schema: Schema, required: boolean): Field {
  const choices = schema.enum ?? (schema.type === 'boolean' ? [false, true] : [])
  const isNumber = schema.type === 'number' || schema.type === 'integer'
  const kind =
    choices.length > 0 ? 'choice' : isNumber ? 'number' : schema.type === 'string' ? 'text' : 'json'
  return { name, kind, required, choices, default: schema.default }
}

/** An empty field is left out, unless it is text that must be there. */
function read({ name, kind, required }: Field, text: string): Json | undefined {
  if (text === '') return kind === 'text' && required ? '' : undefined
  if (kind === 'text') return text
  if (kind === 'number') return Number(text)
  try {
    return JSON.parse(text)
  } catch {
    throw new Error(`${name} is not JSON.`)
  }
}
