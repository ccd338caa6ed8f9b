/** A sum that stops at 2^53 - 1, past which a number could no longer be exact. */
export function addCapped(sum: number, amount: number): number {
  return Math.min(sum + amount, Number.MAX_SAFE_INTEGER)
}

/** Rounded down. In BigInt, because the product may pass 2^53. */
export function percentOf(amount: number, percent: number): number {
  return Math.min(Number((BigInt(amount) * BigInt(percent)) / 100n), Number.MAX_SAFE_INTEGER)
}
