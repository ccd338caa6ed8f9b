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

/** Wrong credentials or an unknown database: waiting will not help. */
export function isDenied(error: unknown): boolean {
  return [1044, 1045, 1049, 1698].includes(errnoOf(error) ?? 0)
}

/** The link is gone, or the server is shutting down, full or read-only. */
export function isOutage(error: unknown): boolean {
  const { fatal, code } = (error ?? {}) as { fatal?: boolean; code?: string }
  const refusals = [1040, 1053, 1290, 1792, 1836, 1927, 4031]
  return fatal === true || code === 'PROTOCOL_CONNECTION_LOST' || refusals.includes(errnoOf(error) ?? 0)
}
