import { z } from 'zod'
import { describeIssues } from '../../../protocol/values.js'
import { findPartner, UNMATCHED } from './matching.js'
import type { Standing } from './table.js'

export type Pair = readonly [string, string]

export interface RoundToPair {
  readonly event: string
  readonly round: number
  /** The guilds to pair, best first. */
  readonly standings: readonly Standing[]
}

/** A studio's own pairing. A guild that is in no pair has a bye. Undefined leaves the round to the built-in one. */
export type PairGuilds = (
  round: RoundToPair,
) => readonly Pair[] | undefined | Promise<readonly Pair[] | undefined>

/**
 * Pairs each guild with the nearest below it that it has not met, and then moves as many as it takes to leave the
 * fewest rematches. With an odd number, the one left out is among those with the fewest byes, as low as can be.
 */
export function pairByStanding(standings: readonly Pick<Standing, 'guild' | 'byes' | 'opponents'>[]): Pair[] {
  const count = standings.length
  const met = standings.map(({ opponents }) => new Set(opponents))
  const guildAt = (index: number): string => standings[index]?.guild as string
  const fewestByes = Math.min(...standings.map(({ byes }) => byes))
  // The bye is one more vertex, below the last guild.
  const partners: number[] = Array(count + (count % 2)).fill(UNMATCHED)
  const isFresh = (a: number, b: number): boolean =>
    Math.max(a, b) === count ? standings[Math.min(a, b)]?.byes === fewestByes : !met[a]?.has(guildAt(b))
  const join = (a: number, b: number): void => {
    partners[a] = b
    partners[b] = a
  }
  const forEachUnmatched = (work: (index: number) => void): void => {
    for (let index = 0; index < count; index++) if (partners[index] === UNMATCHED) work(index)
  }
  const freeBelow = (index: number): number[] =>
    [...partners.keys()].filter((other) => other > index && partners[other] === UNMATCHED)

  if (count % 2 === 1)
    join(
      count,
      standings.findLastIndex(({ byes }) => byes === fewestByes),
    )
  forEachUnmatched((index) => {
    let other = index + 1
    while (other < count && (partners[other] !== UNMATCHED || !isFresh(index, other))) other++
    if (other < count) join(index, other)
  })
  forEachUnmatched((index) => findPartner(partners, index, isFresh))
  // Those who are left have all met. Each takes the one that it met longest ago.
  forEachUnmatched((index) => {
    const lastMet = (other: number): number => standings[index]?.opponents.lastIndexOf(guildAt(other)) ?? 0
    join(
      index,
      freeBelow(index).reduce((best, other) => (lastMet(other) < lastMet(best) ? other : best)),
    )
  })
  return partners.flatMap((other, index) =>
    index < other && other < count ? [[guildAt(index), guildAt(other)] as const] : [],
  )
}

/** Checks what a studio's function returned. */
export function checkPairs(pairs: unknown, guilds: readonly string[]): Pair[] {
  const { data, error } = z.array(z.tuple([z.string(), z.string()])).safeParse(pairs)
  if (error) throw new Error(`pairGuilds returned no list of pairs: ${describeIssues(error)}`)
  const free = new Set(guilds)
  for (const guild of data.flat()) {
    if (!free.delete(guild))
      throw new Error(
        `pairGuilds paired ${JSON.stringify(guild)}, which is not in the round or is paired twice`,
      )
  }
  return data
}
