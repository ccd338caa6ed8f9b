import type { PoolConnection } from 'mysql2'
import type { Connection } from 'mysql2/promise'
import { isConflict } from '../mysql/errors.js'

export const REQUEST_KINDS = ['grant', 'spend', 'exchange'] as const
export const SOURCE_KINDS = ['battle', ...REQUEST_KINDS, 'reversal', 'compensation'] as const
export type SourceKind = (typeof SOURCE_KINDS)[number]

/** What one source, such as a battle, adds to or takes from one player. */
export interface Posting {
  readonly player: string
  /** The ID is a battle's, an idempotency key, the number of the entry reversed, or a batch's name. */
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
  const query = async (...args: Parameters<Connection['query']>): Promise<unknown> => {
    // The connection goes on to other work, and after a deadlock each statement would commit by itself.
    if (!open || ended) throw ended ?? new Error('onGrant used its transaction after it had returned')
    return client.query(...args).catch((error) => {
      if (isConflict(error)) ended = error
      throw error
    })
  }
  try {
    await onGrant(posting, { query } as GrantTransaction)
  } catch (error) {
    // Wrapped, so that a duplicate in the studio's own table is not taken for a grant already paid.
    ended ??= new Error(`onGrant failed: ${(error as Error)?.message}`, { cause: error })
  }
  open = false
  if (ended) throw ended
}
