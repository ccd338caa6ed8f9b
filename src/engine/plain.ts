const MAX_DEPTH = 64

/** Throws, naming the place, if `value` would not come back from JSON as it went in. */
export function assertPlain(value: unknown, name: string): void {
  const fault = faultIn(value, 0)
  if (fault !== null) throw new Error(`${name}${fault}`)
}

/** It may run over the whole state after each segment, so the usual values are passed without a call. */
function isPlainLeaf(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER
  return typeof value === 'string' || typeof value === 'boolean' || value === null
}

function faultIn(value: unknown, depth: number): string | null {
  if (isPlainLeaf(value)) return null
  if (typeof value === 'number') return ` is ${value}, not a number within 2^53 - 1`
  if (typeof value !== 'object' || value === null) return ` is ${typeof value}, which JSON can't hold`
  if (depth === MAX_DEPTH) return ` nests more than ${MAX_DEPTH} deep, or holds itself`
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const fault = faultIn(value[index], depth + 1)
      if (fault !== null) return `[${index}]${fault}`
    }
    return null
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    return ` is a ${value.constructor?.name ?? 'prototype-less object'}, not a plain object`
  }
  for (const key in value) {
    const child = (value as Record<string, unknown>)[key]
    const fault = isPlainLeaf(child) ? null : faultIn(child, depth + 1)
    if (fault !== null) return `.${key}${fault}`
  }
  return null
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze)
  return value
}
