import { LasthitError } from '../protocol/errors.js'
import { isUnknownFormat } from './fold/log-format.js'

/** Clients may see the message, so the fault itself, which can show hidden state, stays in the cause. */
export function parkedError(cause?: unknown): LasthitError {
  return new LasthitError('battle_parked', 'The battle is stopped until an operator has seen to it.', {
    cause,
  })
}

export function isParked(error: unknown): error is LasthitError {
  return error instanceof LasthitError && error.code === 'battle_parked'
}

export function parkedUnlessDeclined(error: unknown): LasthitError {
  return isUnknownFormat(error) ? error : parkedError(error)
}

/** Runs code that calls a battle's rules. A throw from it parks the battle, unlike the failure of a store. */
export function orPark<T>(run: () => T): T {
  try {
    return run()
  } catch (error) {
    throw parkedUnlessDeclined(error)
  }
}

export function faultOf({ cause }: LasthitError): string {
  return cause instanceof Error ? cause.message : String(cause)
}
