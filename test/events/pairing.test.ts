import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { checkPairs, pairByStanding } from '../../src/features/events/league/pairing.js'
import { planStart, startAfter } from '../../src/features/events/league/schedule.js'
import { iso } from './support.js'

const fieldOf = (count, met: number[][] = [], byes: number[] = []) =>
  Array.from({ length: count }, (_, at) => ({
    guild: `${at}`,
    byes: byes[at] ?? 0,
    opponents: met.flatMap(([a, b]) => (a === at ? [`${b}`] : b === at ? [`${a}`] : [])),
  }))

/** By trying every pairing whose bye goes to a guild with the fewest. */
function fewestRematches(field, fewestByes = Math.min(...field.map(({ byes }) => byes))) {
  if (field.length === 0) return 0
  const without = (...gone) =>
    fewestRematches(
      field.filter((one) => !gone.includes(one)),
      fewestByes,
    )
  if (field.length % 2 === 1)
    return Math.min(...field.filter(({ byes }) => byes === fewestByes).map((one) => without(one)))
  const [first, ...others] = field
  return Math.min(...others.map((other) => first.opponents.includes(other.guild) + without(first, other)))
}

describe('pairing', () => {
  test('puts neighbours in the table together, and gives the last the bye', () => {
    expect(pairByStanding(fieldOf(5)).join(' ')).toBe('0,1 2,3')
    expect(pairByStanding(fieldOf(5, [[0, 1]], [0, 0, 0, 0, 1])).join(' ')).toBe('0,2 1,4')
  })

  test('leaves no more rematches than the best of all pairings, and a bye goes to a guild with the fewest', () => {
    const fields = fc
      .tuple(
        fc.integer({ min: 0, max: 10 }),
        fc.integer({ min: 3, max: 9 }),
        fc.infiniteStream(fc.noBias(fc.nat(9))),
      )
      .map(([count, density, dice]) => {
        const all = fieldOf(count).flatMap((_, a) => Array.from({ length: a }, (_, b) => [a, b]))
        const byes = Array.from({ length: count }, () => dice.next().value % 2)
        return fieldOf(
          count,
          all.filter(() => dice.next().value < density),
          byes,
        )
      })
    const property = fc.property(fields, (field) => {
      const pairs = pairByStanding(field)
      const resting = field.filter(({ guild }) => !pairs.flat().includes(guild))
      expect(pairs).toHaveLength(Math.floor(field.length / 2))
      expect(resting).toHaveLength(field.length % 2)
      for (const { byes } of resting) expect(byes).toBe(Math.min(...field.map((one) => one.byes)))
      expect(pairs.filter(([a, b]) => field[a].opponents.includes(b))).toHaveLength(fewestRematches(field))
    })
    fc.assert(property, { seed: 15, numRuns: 400 })
  })

  test('by a studio is refused if it names a stranger, or a guild twice', () => {
    const guilds = ['a', 'b', 'c']
    expect(() => checkPairs([['a', 'x']], guilds)).toThrow('"x", which is not in the round')
    expect(() =>
      checkPairs(
        [
          ['a', 'b'],
          ['b', 'c'],
        ],
        guilds,
      ),
    ).toThrow('paired twice')
    expect(() => checkPairs([['a']], guilds)).toThrow('no list of pairs')
  })
})

describe('a nightly round in New York', () => {
  const starts = (cron, from) => {
    let time = Date.parse(from)
    return [1, 2, 3].map(() => {
      time = startAfter({ cron, timeZone: 'America/New_York' }, time)
      return iso(time).slice(5, 16)
    })
  }

  test('stays at 21:00 on the wall when daylight saving begins and ends', () => {
    expect(starts('0 21 * * *', '2027-03-12T12:00Z')).toEqual(['03-13T02:00', '03-14T02:00', '03-15T01:00'])
    expect(starts('0 21 * * *', '2027-11-06T12:00Z')).toEqual(['11-07T01:00', '11-08T02:00', '11-09T02:00'])
  })

  test('is played once on a night when its time does not exist, and once when it comes twice', () => {
    expect(starts('30 2 * * *', '2027-03-13T00:00Z')).toEqual(['03-13T07:30', '03-14T07:00', '03-15T06:30'])
    expect(starts('30 1 * * *', '2027-11-06T00:00Z')).toEqual(['11-06T05:30', '11-07T05:30', '11-08T06:30'])
  })
})

test('a missed round starts late, after a notice, unless that is too late or would run into the next', () => {
  const slot = { scheduledAt: 0, until: 10_000_000, rosterLeadMs: 600_000, maxLateMs: 3_600_000 }
  expect(planStart(slot, 1_200_000, -600_000)).toMatchObject({ late: false, startsAt: 0 })
  expect(planStart(slot, 1_200_000, 3_540_000)).toMatchObject({ late: true, startsAt: 3_600_000 })
  expect(planStart(slot, 1_200_000, 3_540_001)).toBeUndefined()
  expect(planStart({ ...slot, until: 2_000_000 }, 1_200_000, 740_001)).toBeUndefined()
  expect(planStart({ ...slot, until: 1000 }, 500, 1000)).toBeUndefined()
})
