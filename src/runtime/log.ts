import { type DestinationStream, type Logger, pino } from 'pino'

export type { Logger }

/** Drivers hang the failed statement or command on their errors, and it can hold a seed or a password. */
function serializeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) }
  const { name, message, stack, cause } = error
  const { code } = error as { code?: unknown }
  return { type: name, code, message, stack, cause: cause === undefined ? undefined : serializeError(cause) }
}

export function createLogger(level: string, destination?: DestinationStream): Logger {
  return pino({ level, serializers: { err: serializeError } }, destination)
}
