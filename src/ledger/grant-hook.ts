import type { PoolConnection } from 'mysql2'
import type { Connection } from 'mysql2/promise'
import { isConflict } from '../store/mysql/errors.js'

export const REQUEST_KINDS = ['grant', 'spend', 'exchange'] as const
export const SOURCE_KINDS = [
  'battle',
  ...REQUEST_KINDS,
  'reversal',
  'compensation',
  'rank',
  'guild_rank',
] as const
export type SourceKind = (typeof SOURCE_KINDS)[number]

/** What one source, such as a battle, adds to or takes from one player. */
export interface Posting {
  readonly player: string
  /** The ID is a battle's, an idempotency key, the number of the entry reversed, a batch's name, or an event's. */
  readonly source: { readonly kind: SourceKind; readonly id: string }
  /** How many items this source has posted to the player before. Only a compensation batch can come back. */
  readonly firstIndex?: number
  /** Amounts are signed. */
  readonly items: readonly { readonly item: string; readonly amount: number; readonly reason: string }[]
}

/** The open transaction on the player's shard: mysql2's `query`. */
export type GrantTransaction = Pick<Connection, 'query'>

/**
 * Runs inside the transaction that writes a posting, so what it writes there happens exactly once. It may run
 * again after a rollback, so it must have no other effect. A throw rolls the posting back.
 */
export type OnGrant = (posting: Posting, transaction: GrantTransaction) => Promise<void> | void

export async function callHook(
  onGrant: OnGrant,
  posting: Posting,
  connection: PoolConnection,
): Promise<void> {
  const client = connection.promise()
  let open = true
  let ended: unknown
  let lastQuery: Promise<unknown> = Promise.resolve()
  const fail = (error: unknown): void => {
    // Wrapped, so that a duplicate in the studio's own table is not taken for a grant already paid.
    ended ??= new Error(`onGrant failed: ${(error as Error)?.message}`, { cause: error })
  }
  const query = (...args: Parameters<Connection['query']>): Promise<unknown> => {
    // The connection goes on to other work.
    if (!open) return Promise.reject(new Error('onGrant used its transaction after it had returned'))
    // One at a time, because after a deadlock any statement in the driver's queue would commit by itself.
    const result = lastQuery.then(() => (ended ? Promise.reject(ended) : client.query(...args)))
    lastQuery = result.catch((error) => {
      if (isConflict(error)) ended = error
      // The hook has returned without waiting, so it can't have dealt with this.
      else if (!open) fail(error)
    })
    return result
  }
  try {
    await onGrant(posting, { query } as GrantTransaction)
  } catch (error) {
    fail(error)
  }
  open = false
  await lastQuery
  if (ended) throw ended
}
