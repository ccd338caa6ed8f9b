import { expect, test } from 'vitest'
import { raid } from '../../src/rules/index.js'
import { newFold, write } from './script.js'

const MINUTE_MS = 60_000

const newRaid = () => newFold(raid, { config: { hp: 1000, durationMs: 1000 * MINUTE_MS } })

test('remembers the latest 1,000 players who were refused, and everyone who has a seat', () => {
  const fold = newRaid()
  const refused = Array.from({ length: 1500 }, (_, n) => ['join', `p${n}`, n + 2, { stats: { attack: 'x' } }])
  const { replies } = write(fold, [['n', 1, 0, [['join', 'ann', 1, {}], ...refused]]])
  expect(replies.filter(({ code }) => code === 'bad_stats')).toHaveLength(1500)
  expect([...fold.state.usage.keys()]).toEqual(['ann', ...refused.slice(500).map(([, player]) => player)])
})

test('does not forget a refused player who keeps trying, among however many others', () => {
  const fold = newRaid()
  const knock = (player) => ['join', player, 1, { stats: { attack: 'x' } }]
  const crowds = [0, 1, 2].flatMap((crowd) => [
    ...Array.from({ length: 600 }, (_, n) => knock(`p${crowd}-${n}`)),
    knock('eve'),
  ])
  write(fold, [['n', 1, 0, [knock('eve'), ...crowds]]])
  expect(fold.usageOf('eve')).toBe(4)
})

test('keeps out the latest 32 sessions that lost a seat, and remembers no more', () => {
  const fold = newRaid()
  const join = (n) => ['join', 'ann', n, { session: `s${n}` }]
  write(fold, [['n', 1, 0, Array.from({ length: 100 }, (_, n) => join(n))]])
  expect(fold.state.seats[0].replaced).toHaveLength(32)
  expect(write(fold, [['n', 2, 0, [join(67)]]]).replies).toMatchObject([{ link: 67, code: 'replaced' }])
})

test('forgets nodes that have been silent for ten minutes when a new one writes', () => {
  const fold = newRaid()
  for (let minute = 0; minute < 100; minute++) {
    write(fold, [
      ['steady', minute + 1, minute * MINUTE_MS, []],
      [`brief-${minute}`, 1, minute * MINUTE_MS, []],
    ])
  }
  const recent = Array.from({ length: 11 }, (_, n) => `brief-${89 + n}`)
  expect([...fold.state.nodes.keys()]).toEqual(['steady', ...recent])
})
