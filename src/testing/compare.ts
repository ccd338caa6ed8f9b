function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}

function pathTo(parent: object, path: string, key: string): string {
  return Array.isArray(parent) ? `${path}[${key}]` : `${path}${path && '.'}${key}`
}

export interface Difference {
  readonly path: string
  readonly first: string
  readonly second: string
}

/** The first place at which two JSON values differ. */
export function findDifference(first: unknown, second: unknown, path = ''): Difference | undefined {
  const [a, b] = [JSON.stringify(first), JSON.stringify(second)]
  if (a === b) return undefined
  if (isContainer(first) && isContainer(second)) {
    for (const key of Object.keys({ ...first, ...second })) {
      const difference = findDifference(first[key], second[key], pathTo(first, path, key))
      if (difference) return difference
    }
  }
  return { path, first: a?.slice(0, 100) ?? 'missing', second: b?.slice(0, 100) ?? 'missing' }
}

/** Two paths that lead to one object. A frozen object can't change, so it may be shared. */
export function findShared(roots: Readonly<Record<string, unknown>>): [string, string] | undefined {
  const seen = new Map<object, string>()
  const walk = (value: Record<string, unknown>, path: string): [string, string] | undefined => {
    const earlier = seen.get(value)
    if (earlier !== undefined) return [earlier, path]
    if (!Object.isFrozen(value)) seen.set(value, path)
    for (const [key, child] of Object.entries(value)) {
      const shared = isContainer(child) ? walk(child, pathTo(value, path, key)) : undefined
      if (shared) return shared
    }
    return undefined
  }
  return walk(roots, '')
}
