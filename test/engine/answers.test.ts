import { describe, expect, test } from 'vitest'
import { Fold } from '../../src/engine/fold.js'
import { attemptOne } from '../../src/engine/time-limit.js'
import { defineRules, refuse, z } from '../../src/rules/index.js'
import { newFold, write } from './script.js'

/** A fold of one battle under one deploy of its rules. `onHit` runs after the hit has changed the state. */
function deploy({ onJoin = () => undefined, onHit = () => undefined, complaint = 'No such move' } = {}) {
  const rules = defineRules({
    name: 'dummy',
    version: 1,
    config: z.object({ durationMs: z.int().default(600_000) }),
    action: z.literal('hit', complaint),
    setup: () => ({ hits: 0 }),
    join: () => onJoin(),
    act(state) {
      state.hits++
      return onHit() ?? state.hits
    },
    view: (state) => ({ ...state }),
    outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  })
  const fold = newFold(rules)
  const send = (commands, more = {}) => write(fold, [['n', fold.position + 1, 0, commands]], more)
  return { rules, fold, send }
}

const JOIN = ['join', 'ann', 1, {}]
const hit = (seq) => ['act', 'ann', 1, seq, 'hit']
const hits = (from, count) => Array.from({ length: count }, (_, n) => hit(from + n))

function trip() {
  throw new Error('the bug')
}

function draft(fold, commands) {
  const batch = { node: 'm', serial: 1, stamp: 0, commands: JSON.stringify(commands) }
  return attemptOne(fold.drafting({ batches: [batch], outages: [] }))
}

describe('other rules', () => {
  test.each([
    ['refuse a player who was let in', undefined, refuse('too_weak')],
    ['let in a player who was refused', refuse('too_weak'), undefined],
    ['refuse a player for another reason', refuse('too_weak'), refuse('too_strong')],
  ])('may not %s', (_, before, after) => {
    const { body } = deploy({ onJoin: () => before }).send([JOIN])
    expect(() => deploy({ onJoin: () => after }).fold.apply(body)).toThrow(
      /segment 1 .* join of player "ann"/,
    )
  })

  test('may word a malformed action’s refusal differently', () => {
    const { body } = deploy().send([JOIN, ['act', 'ann', 1, 1, 'dance']])
    expect(deploy({ complaint: 'Unknown' }).fold.apply(body).replies[1].answer).toMatch(/bad_action.*Unknown/)
  })

  test('that throw on a logged action name the error', () => {
    const { body } = deploy().send([JOIN, hit(1)])
    expect(() => deploy({ onHit: trip }).fold.apply(body)).toThrow(/player "ann" now fails: the bug/)
  })

  test('show nothing of the segment that they disagree with', () => {
    const { body } = deploy().send([JOIN, hit(1)])
    const { fold } = deploy({ onHit: () => 'another answer' })
    expect(() => fold.apply(body)).toThrow('action 1 of player "ann"')
    expect(fold.shown.view()).toEqual({ hits: 0 })
  })

  test('that are mended still refuse a join that threw', () => {
    const { body, replies } = deploy({ onJoin: trip }).send([JOIN])
    expect(replies).toMatchObject([{ type: 'dropped', code: 'rule_error' }])
    expect(deploy().fold.apply(body).replies).toEqual(replies)
  })
})

describe('a segment that is not stored yet', () => {
  test('can’t be seen, and leaves no trace when another takes its place', () => {
    const { fold } = deploy()
    draft(fold, [JOIN, ...hits(1, 3)])
    for (const look of [() => fold.shown.view(), () => fold.save()]) expect(look).toThrow('ahead of the log')
    const rival = deploy().send([JOIN, hit(1)])
    expect(fold.apply(rival.body).replies).toEqual(rival.replies)
    expect(fold.shown.view()).toEqual({ hits: 1 })
  })

  test('is not taken back by rules that now answer an earlier action differently', () => {
    let answer = 'first'
    const { fold, send } = deploy({ onHit: () => answer })
    send([JOIN, hit(1)])
    draft(fold, [])
    answer = 'second'
    expect(() => fold.discardDraft()).toThrow('action 1 of player "ann"')
  })
})

test('a checkpoint is held back until 100 answers follow it, against which other rules are checked', () => {
  const { fold, send } = deploy()
  send([JOIN, ...Array(20_000).fill(['leave', 'bob', 2])])
  expect(fold.atCheckpoint).toBe(true)
  send(hits(1, 99))
  expect(fold.checkpoints.take()).toBeNull()
  send([hit(100)])
  expect(fold.checkpoints.take()).toMatchObject({ position: 1 })
})

test('a checkpoint of a later format is declined', () => {
  const { rules, fold } = deploy()
  const saved = JSON.stringify({ ...JSON.parse(fold.save()), format: 3 })
  expect(() => new Fold(rules, fold.definition, saved)).toThrow('log format 3')
})

describe('an action', () => {
  /** Uses no CPU, like a hook on a node that is frozen. The bound is for when nothing stops it. */
  const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20_000)

  test('that an earlier draft had to stop is refused without being run again', () => {
    let calls = 0
    const { fold, send } = deploy({ onHit: () => void calls++ })
    send([JOIN])
    const repeated = ['n', 1, 0, [JOIN]]
    const { replies, body } = write(fold, [repeated, ['n', 2, 0, [hit(1)]]], {
      runaway: JSON.stringify(hit(1)),
    })
    expect(replies).toMatchObject([{ answer: expect.stringContaining('rule_error') }])
    expect([calls, JSON.parse(body).threw]).toEqual([0, [1]])
  })

  test('that runs out of time twice without using the CPU counts once', () => {
    let calls = 0
    const { send } = deploy({ onHit: () => (++calls <= 2 ? block() : undefined) })
    expect(send([JOIN, hit(1)]).replies[1].answer).toBe('"result":1')
  })

  test('that only ever waits is stopped too, after three tries', () => {
    let calls = 0
    const { send } = deploy({ onHit: () => (++calls < 10 ? block() : undefined) })
    expect(() => send([JOIN, hit(1)])).toThrow('the act hook did not return')
    expect(calls).toBe(3)
  })
})
