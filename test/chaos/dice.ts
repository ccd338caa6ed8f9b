import { createHash } from 'node:crypto'

export type Dice = ReturnType<typeof diceFor>

/** A stream of its own for each purpose, so that what one fault or player rolls never depends on timing. */
export function diceFor(seed: number, purpose: string) {
  let rolls = 0
  const roll = () =>
    createHash('sha1').update(`${seed}:${purpose}:${rolls++}`).digest().readUInt32BE() / 2 ** 32
  const between = (least: number, most: number) => least + Math.floor(roll() * (most - least + 1))
  return {
    between,
    chance: (probability: number) => roll() < probability,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)],
    shuffle<T>(items: readonly T[]) {
      const shuffled: T[] = []
      for (const item of items) shuffled.splice(between(0, shuffled.length), 0, item)
      return shuffled
    },
  }
}
