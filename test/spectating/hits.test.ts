import { expect, test } from 'vitest'
import { showsFighting } from '../../src/protocol/hits.js'

test('a falling HP or a rising score is fighting, and a boss that heals or strikes back is not', () => {
  const raid = { hp: 50, players: [{ hp: 9 }] }
  expect(showsFighting(raid, { ...raid, hp: 49 })).toBe(true)
  expect(showsFighting(raid, { ...raid, hp: 51 })).toBe(false)
  expect(showsFighting(raid, { ...raid, players: [{ hp: 1 }] })).toBe(false)
  const war = (score, combo) => ({ teams: [{ hp: 5, score, combo }] })
  expect(showsFighting(war(0, 1), war(3, 2))).toBe(true)
  expect(showsFighting(war(3, 2), war(3, 0))).toBe(false)
})

test('any change counts as fighting in a view with no HP or score', () => {
  expect(showsFighting({ round: 1 }, { round: 2 })).toBe(true)
})
