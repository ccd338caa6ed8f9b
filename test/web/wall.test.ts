import { expect, test } from 'vitest'
import { ActivityTracker } from '../../src/protocol/activity.js'
import { chooseFight } from '../../src/web/wall/choose-fight.js'

const battle = (id, { online = 1, actions = 0, waiting = false } = {}) =>
  ({ id, rules: 'raid', waiting, figures: { online, actions } }) as never

test('a wall goes where players act, and not to a fuller battle that is idle', () => {
  const activity = new ActivityTracker()
  const listWith = (actions) => [battle('full', { online: 30 }), battle('fought', { actions })]
  for (const actions of [1, 2]) activity.observe(listWith(actions), performance.now())
  expect(chooseFight(listWith(2), null, activity).id).toBe('fought')
})

test('a wall passes over the battle that it leaves, and one that waits for a store', () => {
  const battles = [
    battle('left', { online: 3 }),
    battle('stuck', { online: 2, waiting: true }),
    battle('other'),
  ]
  expect(chooseFight(battles, battles[0], new ActivityTracker()).id).toBe('other')
})
