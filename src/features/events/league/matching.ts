export const UNMATCHED = -1

/**
 * Edmonds' blossom search. It finds a partner for `root` by moving others to new partners, if any such moves
 * exist, and changes `partners` to fit. Nobody who had a partner loses theirs. Near vertices are tried first.
 */
export function findPartner(
  partners: number[],
  root: number,
  mayPair: (a: number, b: number) => boolean,
): void {
  const size = partners.length
  const parents = partners.map(() => UNMATCHED)
  /** The base of the odd cycle that each vertex has been folded into. */
  const bases = partners.map((_, vertex) => vertex)
  const [partnerOf, parentOf, baseOf] = [partners, parents, bases].map(
    (list) => (vertex: number) => list[vertex] as number,
  ) as [Lookup, Lookup, Lookup]
  const queue = new Set([root])

  /** The bases from a vertex back to the root. */
  function pathOf(start: number): number[] {
    const path = [baseOf(start)]
    for (let at = baseOf(start); partnerOf(at) !== UNMATCHED; path.push(at))
      at = baseOf(parentOf(partnerOf(at)))
    return path
  }

  function foldCycle(a: number, b: number): void {
    const above = new Set(pathOf(a))
    const base = pathOf(b).find((vertex) => above.has(vertex)) as number
    const cycle = new Set<number>()
    const walk = (from: number, across: number): void => {
      for (let [at, child] = [from, across]; baseOf(at) !== base; at = parentOf(child)) {
        cycle.add(baseOf(at)).add(baseOf(partnerOf(at)))
        parents[at] = child
        child = partnerOf(at)
      }
    }
    walk(a, b)
    walk(b, a)
    for (let vertex = 0; vertex < size; vertex++) {
      if (!cycle.has(baseOf(vertex))) continue
      bases[vertex] = base
      queue.add(vertex)
    }
  }

  function flipPath(end: number): void {
    for (let at = end; at !== UNMATCHED; ) {
      const parent = parentOf(at)
      const next = partnerOf(parent)
      partners[at] = parent
      partners[parent] = at
      at = next
    }
  }

  for (const from of queue) {
    for (const to of nearestFirst(from, size)) {
      if (baseOf(from) === baseOf(to) || partnerOf(from) === to || !mayPair(from, to)) continue
      if (queue.has(to)) foldCycle(from, to)
      else if (parentOf(to) === UNMATCHED) {
        parents[to] = from
        if (partnerOf(to) !== UNMATCHED) queue.add(partnerOf(to))
        else {
          flipPath(to)
          return
        }
      }
    }
  }
}

type Lookup = (vertex: number) => number

function* nearestFirst(vertex: number, size: number): Generator<number> {
  for (let gap = 1; gap < size; gap++) {
    if (vertex - gap >= 0) yield vertex - gap
    if (vertex + gap < size) yield vertex + gap
  }
}
