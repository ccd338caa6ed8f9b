import type { PoolConnection } from 'mysql2'
import type { Connection } from 'mysql2/promise'
import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import { isConflict } from '../store/mysql/errors.js'

export const REQUEST_KINDS = ['grant', 'spend', 'exchange'] as const
export const HOLD_KINDS = ['cost', 'refund'] as const
export const SOURCE_KINDS = [
  'battle',
  ...HOLD_KINDS,
  ...REQUEST_KINDS,
  'reversal',
  'compensation',
  'correction',
  'rank',
  'guild_rank',
] as const
export type SourceKind = (typeof SOURCE_KINDS)[number]

/** What one source, such as a battle, adds to or takes from one player. */
export interface Posting {
  readonly player: string
  /** The ID is a battle's (also for a cost, a refund or a correction), an idempotency key, the number of the entry reversed, a batch's name, or an event's. */
  readonly source: { readonly kind: SourceKind; readonly id: string }
  /** Tells apart one source's postings to a player. A refund has the same as its cost. */
  readonly firstIndex?: number
  /** For a reversal: the source of the entry that it undoes, and the entry's index there. */
  readonly undoes?: { readonly kind: string; readonly id: string; readonly index: number }
  /** Amounts are signed. */
  readonly items: readonly { readonly item: string; readonly amount: number; readonly reason: string }[]
}

/** The open transaction on the player's shard: mysql2's `query`. */
export type GrantTransaction = Pick<Connection, 'query'>

/**
 * Runs inside the transaction that writes a posting, so what it writes there happens exactly once. It may run
 * again after a rollback, so it must have no other effect. A throw rolls the posting back. An error whose `code`
 * is `insufficient_balance` refuses a posting that takes something.
 */
export type OnGrant = (posting: Posting, transaction: GrantTransaction) => Promise<void> | void

/** The studio's part in its players' books. */
export interface StudioBooks {
  readonly onGrant?: OnGrant
  /** Items whose balance the studio keeps in its own tables. The ledger records them, and only `onGrant` can refuse them. */
  readonly externalItems?: readonly string[]
}

export function checkStudioBooks({ onGrant, externalItems = [] }: StudioBooks): StudioBooks {
  parseOrThrow(z.object({ externalItems: z.array(idSchema) }), { externalItems }, 'bad_settings')
  if (externalItems.length > 0 && !onGrant)
    throw new LasthitError('bad_settings', 'externalItems: with no onGrant to take them, they would be free')
  return { onGrant, externalItems }
}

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
    ended ??= refusalIn(error, posting)
    fail(error)
  }
  open = false
  await lastQuery
  if (ended) throw ended
}

function refusalIn(error: unknown, { items }: Posting): LasthitError | undefined {
  const { code, message } = (error ?? {}) as Partial<LasthitError>
  const refuses = code === 'insufficient_balance' && items.some(({ amount }) => amount < 0)
  return refuses ? new LasthitError(code, String(message)) : undefined
}
