/**
 * Every error that ends a connection, with its close code. 44xx means that trying again will not help;
 * anything else is worth a retry. Refusals by a mode's own rules close with 4403.
 */
export const CLOSE_CODES = {
  bad_frame: 4400,
  bad_message: 4400,
  bad_seq: 4400,
  unauthorized: 4401,
  battle_full: 4403,
  not_on_roster: 4403,
  bad_stats: 4403,
  kicked: 4403,
  log_full: 4403,
  insufficient_balance: 4403,
  too_many_battles: 4403,
  battle_not_found: 4404,
  replaced: 4409,
  too_large: 4413,
  too_many_in_flight: 4429,
  internal: 4500,
  rules_unavailable: 4501,
  format_unknown: 4501,
  battle_parked: 4502,
  unavailable: 4503,
  draining: 4503,
  node_full: 4503,
  join_timeout: 4508,
  rate_limited: 4529,
  too_many_connections: 4529,
} as const

export function closeCodeOf(code: string): number {
  return Object.hasOwn(CLOSE_CODES, code) ? CLOSE_CODES[code as keyof typeof CLOSE_CODES] : 4403
}

/** Whether to connect again after a close. 1007 and 1009 are the transport's own refusals of a frame. */
export function isRetryable(closeCode: number): boolean {
  return Math.floor(closeCode / 100) !== 44 && closeCode !== 1007 && closeCode !== 1009
}

/** A failure whose code and message are fit to show to whoever caused it. */
export class LasthitError extends Error {
  override readonly name = 'LasthitError'
  readonly code: string

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

/** A store is away or refuses this node. Such a message names the store, so it is not for game clients. */
export function isStoreFault(error: unknown): error is LasthitError {
  const codes = ['unavailable', 'store_denied', 'shard_mismatch', 'not_migrated', 'not_durable']
  return error instanceof LasthitError && codes.includes(error.code)
}
