import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { Boss } from './bosses.js'
import type { BossChange } from './schemas.js'

/** What differs between two revisions, boss by boss and field by field. */
export async function changesBetween(before: readonly Boss[], after: readonly Boss[]): Promise<BossChange[]> {
  const earlier = new Map(before.map((boss) => [boss.id, boss]))
  const changes: BossChange[] = []
  const slicer = new TimeSlicer()
  for (const boss of after) {
    await slicer.pause()
    const old = earlier.get(boss.id)
    earlier.delete(boss.id)
    const [was, is] = [new Map(old && valuesOf(old)), new Map(valuesOf(boss))]
    const fields = [...new Set([...is.keys(), ...was.keys()])]
      .map((path) => ({ path, before: was.get(path) ?? null, after: is.get(path) ?? null }))
      .filter((field) => field.before !== field.after)
    if (fields.length > 0) changes.push({ boss: boss.id, change: old ? 'changed' : 'added', fields })
  }
  for (const boss of earlier.keys()) changes.push({ boss, change: 'removed', fields: [] })
  return changes
}

function valuesOf({ rules, version, config }: Boss): Iterable<[string, string]> {
  return leavesOf({ rules, version, ...config }, [])
}

/** An empty group is a value, since it switches a skill on. */
function* leavesOf(value: unknown, path: readonly string[]): Generator<[string, string]> {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  for (const [name, child] of children) yield* leavesOf(child, [...path, name])
  if (children.length === 0 && value !== undefined) yield [path.join('.'), JSON.stringify(value)]
}
