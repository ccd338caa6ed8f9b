/** Up to a quarter less, so that what began together does not go on together. */
export function jittered(ms: number): number {
  return Math.round(ms * (1 - Math.random() / 4))
}
