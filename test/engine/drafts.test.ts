import { expect, test } from 'vitest'
import { attemptOne } from '../../src/engine/time-limit.js'
import { brawl } from '../battle/brawl.js'
import { newFold, write } from './script.js'

const COMMANDS = [
  ['join', 'ann', 1, {}],
  ['act', 'ann', 1, 1, 'smash'],
]

test('a fold shows nothing while it holds a draft, and nothing of one that it has discarded', () => {
  const fold = newFold(brawl())
  const batch = { node: 'n', serial: 1, stamp: 0, commands: JSON.stringify(COMMANDS) }
  attemptOne(fold.drafting({ batches: [batch], outages: [] }))
  for (const show of [() => fold.shown.view(), () => fold.shown.roster(), () => fold.checkpoint()])
    expect(show).toThrow('ahead of the log')
  fold.discardDraft()
  expect([fold.shown.view().hp, fold.ended, fold.hasJoined('ann')]).toEqual([1000, false, false])
})

test('a command that its writer answered and that now throws stops the fold, with the fault', () => {
  const { body } = write(newFold(brawl()), [['n', 1, 0, COMMANDS]])
  expect(() => newFold(brawl({ bug: true })).apply(body)).toThrow(/segment 1 .* "ann" now fails: the bug/)
})
