import { createHash } from 'node:crypto'

/** The state of an sfc32 generator: plain numbers, so that it travels in checkpoints. */
export type DiceState = [number, number, number, number]

/** Each purpose has its own stream, so hits that players saw say nothing about the drops. */
export function seedDice(seed: string, purpose: 'play' | 'rewards'): DiceState {
  const bytes = createHash('sha256').update(`${purpose}:${seed}`).digest()
  return [bytes.readInt32BE(0), bytes.readInt32BE(4), bytes.readInt32BE(8), bytes.readInt32BE(12)]
}

export function roll(state: DiceState): number {
  const [a, b, c, counter] = state
  const output = (a + b + counter) | 0
  state[0] = b ^ (b >>> 9)
  state[1] = (c + (c << 3)) | 0
  state[2] = (((c << 21) | (c >>> 11)) + output) | 0
  state[3] = (counter + 1) | 0
  return (output >>> 0) / 2 ** 32
}
