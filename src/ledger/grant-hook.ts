import type { PoolConnection } from 'mysql2'
import type { Connection } from 'mysql2/promise'
import { isConflict } from '../mysql/errors.js'

/** What one source, such as a battle, adds to or takes from one player. */
export interface Posting {
  readonly player: string
  readonly source: { readonly kind: string; readonly id: string }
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
