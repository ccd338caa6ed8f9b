import { type Json, wellFormedJson } from './json.js'
import type { Change } from './messages.js'

/**
 * What changed in an array or object, as pairs of a slot and a value. A slot is an array's index or the
 * place of an object's key as it was sent. Slot `~i` sets the value there. Slot `i` applies the value to what is there: a
 * number is added, and an array is a patch. Those are the usual cases, and small positive numbers pack best.
 * A state is patched as the only element of an array, so that it can be replaced whole.
 */
export type Patch = readonly Json[]

type Container = Record<string | number, unknown>

const NO_CHANGE: Patch = []

/** Keeps a private copy of the last view it was shown, and tells what differs in the next. */
export class Mirror {
  readonly #root: Json[]

  constructor(view: unknown) {
    this.#root = [copy(view)]
  }

  get state(): Json {
    return this.#root[0] ?? null
  }

  /** The patch shares values with the mirror: encode it before the next update. */
  update(view: unknown): Patch {
    return diff(this.#root, [view]) ?? []
  }
}

/** The patch from one parsed value to the next. It uses `before` up. */
export function patchBetween(before: Json, after: Json): Patch {
  return diff([before], [after]) ?? []
}

function copy(value: unknown): Json {
  if (typeof value === 'string') return value.toWellFormed()
  if (typeof value === 'boolean') return value
  if (typeof value === 'number') return Number.isFinite(value) ? value : null
  return JSON.parse(wellFormedJson(JSON.stringify(value, (_, child) => child ?? null)))
}

/** Brings `old` up to `next` in place. Null means that their shapes differ, and `old` is untouched. */
function diff(old: unknown, next: unknown): Patch | null {
  if (typeof old !== 'object' || typeof next !== 'object' || old === null || next === null) return null
  let keys: string[] | undefined
  let count: number
  if (Array.isArray(old)) {
    if (!Array.isArray(next) || next.length < old.length) return null
    count = next.length
  } else {
    if (Array.isArray(next)) return null
    keys = Object.keys(old)
    count = 0
    // Most objects are unchanged, and V8 reads these two ways several times faster than by a key from a list.
    const values = Object.values(old)
    let isSame = true
    for (const key in next) {
      if (key !== keys[count]) return null
      if ((next as Container)[key] !== values[count++]) isSame = false
    }
    if (count !== keys.length) return null
    if (isSame) return NO_CHANGE
  }
  const patch: Json[] = []
  for (let slot = 0; slot < count; slot++) {
    const key = keys?.[slot] ?? slot
    const before = (old as Container)[key]
    const after = (next as Container)[key] ?? null
    if (before === after) continue
    const step = stepBetween(before, after)
    if (step !== null) {
      ;(old as Container)[key] = after
      patch.push(slot, step)
      continue
    }
    const inner = diff(before, after)
    if (inner === null) {
      const value = copy(after)
      if (value === before) continue
      ;(old as Container)[key] = value
      patch.push(~slot, value)
    } else if (inner.length > 0) patch.push(slot, inner)
  }
  return patch
}

/** What to add to `before`, if that gives `after` exactly. */
function stepBetween(before: unknown, after: unknown): number | null {
  if (!Number.isSafeInteger(before) || !Number.isSafeInteger(after)) return null
  const step = (after as number) - (before as number)
  return Number.isSafeInteger(step) ? step : null
}

function forEachStep(
  target: Json,
  patch: Patch,
  visit: (key: string | number, value: Json, applies: boolean) => void,
): void {
  const keys = Array.isArray(target) ? undefined : Object.keys(target as Container)
  for (let at = 0; at < patch.length; at += 2) {
    const slot = patch[at] as number
    const index = slot < 0 ? ~slot : slot
    visit(keys?.[index] ?? index, patch[at + 1] as Json, slot >= 0)
  }
}

function shallowCopy(value: unknown): Container {
  return (Array.isArray(value) ? [...value] : { ...(value as Container) }) as Container
}

/** The state after the patch. It shares whatever did not change with `state`, which stays as it was. */
export function applyPatch(state: Json, patch: Patch): Json {
  return applyToArray([state], patch)[0] as Json
}

export function applyToArray(array: readonly Json[], patch: Patch): Json[] {
  return apply(array, patch) as unknown as Json[]
}

function apply(target: Json, patch: Patch): Container {
  const result = shallowCopy(target)
  forEachStep(target, patch, (key, value, applies) => {
    if (!applies) result[key] = value
    else if (typeof value === 'number') result[key] = (result[key] as number) + value
    else result[key] = apply(result[key] as Json, value as Patch)
  })
  return result
}

/** The same patch in the fixed shape that JSON clients get. `state` is the state after it. */
export function changesOf(state: Json, patch: Patch): Change[] {
  const changes: Change[] = []
  const walk = (target: Json, steps: Patch, parent: string | null): void => {
    forEachStep(target, steps, (key, value, applies) => {
      const path = parent === null ? '' : `${parent}/${`${key}`.replaceAll('~', '~0').replaceAll('/', '~1')}`
      const now = (target as Container)[key] as Json
      if (applies && Array.isArray(value)) walk(now, value, path)
      else changes.push({ path, json: JSON.stringify(now) })
    })
  }
  walk([state], patch, null)
  return changes
}

/** Like `applyPatch`, for the changes of a JSON tick. */
export function applyChanges(state: Json, changes: readonly Change[]): Json {
  const set = (target: unknown, [step, ...rest]: string[], value: Json): Json => {
    if (step === undefined) return value
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~')
    const result = shallowCopy(target)
    result[key] = set(result[key], rest, value)
    return result as Json
  }
  return changes.reduce(
    (next, { path, json }) => set(next, path.split('/').slice(1), JSON.parse(json)),
    state,
  )
}
