export type Json = null | boolean | number | string | readonly Json[] | JsonObject

export interface JsonObject {
  readonly [key: string]: Json
}

/** Whether arrays and objects nest more than `levels` deep. It never recurses further than that. */
export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1))
}

/** JSON with its keys sorted, so that two spellings of one body compare equal. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, child) => {
    if (typeof child !== 'object' || child === null || Array.isArray(child)) return child
    return Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
  })
}

/** JSON.stringify writes half of a surrogate pair as an escape, on which other languages' parsers throw. */
export function wellFormedJson(json: string): string {
  if (!json.includes('\\ud')) return json
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (match) => (match.length === 2 ? match : '\ufffd'))
}

/** An object without its fields that are null or empty text, as C# serializers write those that are not set. */
export function withoutBlanks<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  const isBlank = (field: unknown): boolean => field === null || field === ''
  if (!Object.values(value).some(isBlank)) return value
  return Object.fromEntries(Object.entries(value).filter(([, field]) => !isBlank(field))) as T
}
