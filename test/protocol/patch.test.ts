import fc from 'fast-check'
import { expect, it } from 'vitest'
import { applyChanges, applyPatch, changesOf, Mirror } from '../../src/protocol/patch.js'

const overTheWire = (value) => JSON.parse(JSON.stringify(value))

// Few keys and leaves, so that one view often has the shape of the last and is patched, not replaced.
const key = fc.constantFrom('a', 'b', '0', '7', '', 'a/b', '~1', '__proto__', 'length')
const { similar } = fc.letrec((tie) => ({
  similar: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, 0, 1, -1.5, 0.1, 2 ** 53 - 1, 2 - 2 ** 53, '', '竜'),
    fc.array(tie('similar'), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie('similar')), { maxLength: 2 }).map(Object.fromEntries),
  ),
}))

/** Replaces the value at the end of a path of choices, as rules do to their state. */
function edit(value, [choice, ...rest], next) {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : []
  if (choice === undefined || keys.length === 0) return next
  const at = keys[choice % keys.length]
  value[at] = edit(value[at], rest, next)
  return value
}

it('brings a client to each view in turn, in either encoding, and leaves its earlier states alone', () => {
  const value = fc.oneof(similar, similar, fc.jsonValue({ maxDepth: 3 }))
  const edits = fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 4 }), value), { maxLength: 3 })
  const property = fc.property(value, fc.array(edits, { minLength: 5 }), (first, ticks) => {
    let view = overTheWire(first)
    const mirror = new Mirror(view)
    let client = overTheWire(mirror.state)
    for (const tick of ticks) {
      const before = JSON.stringify(client)
      for (const [path, next] of tick) view = edit(view, path, overTheWire(next))
      const patch = overTheWire(mirror.update(view))
      const patched = applyPatch(client, patch)
      const changed = applyChanges(client, changesOf(mirror.state, patch))
      const expected = JSON.stringify(view)
      expect([mirror.state, patched, changed].map((state) => JSON.stringify(state))).toEqual([
        expected,
        expected,
        expected,
      ])
      expect(JSON.stringify(client)).toBe(before)
      expect(patch.length === 0).toBe(before === expected)
      client = patched
    }
  })
  fc.assert(property, { seed: 50, numRuns: 1000 })
})

it('sends only what changed, and what was appended', () => {
  const view = {
    hp: 9,
    players: [
      { id: 'a', score: 0 },
      { id: 'b', score: 0 },
    ],
  }
  const mirror = new Mirror(view)
  view.players[1].score = 5
  view.players.push({ id: 'c', score: 0 })
  const patch = mirror.update(view)
  expect(changesOf(mirror.state, patch)).toEqual([
    { path: '/players/1/score', json: '5' },
    { path: '/players/2', json: '{"id":"c","score":0}' },
  ])
})

it("throws for a value that JSON can't hold as it takes it in, and not later, when a tick is encoded", () => {
  expect(() => new Mirror({ hp: 1 }).update({ hp: 1n })).toThrow(/BigInt/)
})
