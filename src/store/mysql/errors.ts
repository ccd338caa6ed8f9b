import { LasthitError } from '../../protocol/errors.js'

export function errnoOf(error: unknown): number | undefined {
  return (error as { errno?: number } | null)?.errno
}

export function isDuplicate(error: unknown): boolean {
  return errnoOf(error) === 1062
}

/** A deadlock, a lock wait that timed out, or a snapshot conflict: the same work may well pass next time. */
export function isConflict(error: unknown): boolean {
  return [1213, 1205, 1020].includes(errnoOf(error) ?? 0)
}

export function isMissingTable(error: unknown): boolean {
  return errnoOf(error) === 1146
}

export function isLockTimeout(error: unknown): boolean {
  return errnoOf(error) === 1205
}

/** Why a login failed, and what to do, if waiting will not help. */
export function denialOf(error: Error & { code?: string }): string | undefined {
  const { code, message } = error
  if (/allowPublicKeyRetrieval/.test(message)) {
    return (
      'its login needs TLS. Set LASTHIT_MYSQL_TLS=true or, on a network that you trust, ' +
      'end its URL with ?allowPublicKeyRetrieval=true'
    )
  }
  if (errnoOf(error) === 3159) return 'it takes only TLS. Set LASTHIT_MYSQL_TLS=true'
  if (code === 'HANDSHAKE_NO_SSL_SUPPORT') return 'it offers no TLS'
  if (code === 'HANDSHAKE_SSL_ERROR' && /certificate/.test(message))
    return `${message}. Its certificate must name the URL's host or its ?tlsName=, and LASTHIT_MYSQL_CA_FILE its authority`
  return [1044, 1045, 1049, 1130, 1698].includes(errnoOf(error) ?? 0) ? message : undefined
}

/** `max_connections`, `max_user_connections`, or the account's own limit. */
export function isOutOfConnections(error: unknown): boolean {
  return [1040, 1203, 1226].includes(errnoOf(error) ?? 0)
}

/** A table, a file or the binary log can't be written, which nearly always means a full disk. */
export function isOutOfSpace(error: unknown): boolean {
  return [3, 1021, 1026, 1030, 1114, 1598].includes(errnoOf(error) ?? 0)
}

/** The link is gone, or the server is shutting down, full or read-only. */
export function isOutage(error: unknown): boolean {
  const { fatal, code } = (error ?? {}) as { fatal?: boolean; code?: string }
  const refusals = [1036, 1047, 1053, 1290, 1792, 1836, 1874, 1927, 4031]
  const isLost = fatal === true || code === 'PROTOCOL_CONNECTION_LOST'
  return isLost || refusals.includes(errnoOf(error) ?? 0) || isOutOfConnections(error) || isOutOfSpace(error)
}

export function isUnavailable(error: unknown): error is LasthitError {
  return error instanceof LasthitError && error.code === 'unavailable'
}
