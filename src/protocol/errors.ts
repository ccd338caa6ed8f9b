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
