/** Whether to connect again after a close. 1007 and 1009 are the transport's own refusals of a frame. */
export function isRetryable(closeCode: number): boolean {
  return Math.floor(closeCode / 100) !== 44 && closeCode !== 1007 && closeCode !== 1009
}

/** `expired`: a ticket was refused only for its age, so a fresh one will do. */
export type ErrorReason = 'expired'

/** A failure whose code and message are fit to show to whoever caused it. */
export class LasthitError extends Error {
  override readonly name = 'LasthitError'
  readonly code: string
  readonly reason: ErrorReason | undefined

  constructor(code: string, message: string, options?: ErrorOptions & { reason?: ErrorReason }) {
    super(message, options)
    this.code = code
    this.reason = options?.reason
  }
}

/** A store is away or refuses this node. Such a message names the store, so it is not for game clients. */
export function isStoreFault(error: unknown): error is LasthitError {
  const codes = ['unavailable', 'store_denied', 'shard_mismatch', 'not_migrated', 'not_durable']
  return error instanceof LasthitError && codes.includes(error.code)
}
