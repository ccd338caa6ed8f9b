import { LasthitError, type OnGrant, type Posting } from 'lasthit'
import type { ResultSetHeader } from 'mysql2/promise'

/** A reward of `chest:elixir` is an unopened present. Nothing costs that item, so it can't be spent. */
export const CHEST = 'chest:'
const KEEP_DAYS = 30

/** Keeps a row for each unopened chest, and lets a chest leave the ledger only together with its row. */
export const keepPresents: OnGrant = async (posting, transaction) => {
  const { player, source, items } = posting
  for (const [index, { item, amount }] of items.entries()) {
    if (!item.startsWith(CHEST)) continue
    if (amount > 0) {
      await transaction.query('INSERT INTO presents VALUES (?, NOW() + INTERVAL ? DAY)', [
        [player, presentId(source, (posting.firstIndex ?? 0) + index), item, amount],
        KEEP_DAYS,
      ])
      continue
    }
    const { id, when } = takenBy(posting)
    const [{ affectedRows }] = await transaction.query<ResultSetHeader>(
      `DELETE FROM presents WHERE player_id = ? AND id = ? AND chest = ? AND amount = ? AND ${when}`,
      [player, id, item, -amount],
    )
    if (affectedRows === 0)
      throw new LasthitError('insufficient_balance', 'This present is opened or has expired.')
  }
}

function presentId({ kind, id }: { kind: string; id: string }, index: number): string {
  return `${kind}/${id}/${index}`
}

/** A claim and an expiry name their present in their idempotency key: see backend.ts. */
function takenBy({ source, undoes }: Posting): { id: string; when: string } {
  if (undoes) return { id: presentId(undoes, undoes.index), when: 'TRUE' }
  const [verb] = source.id.split(' ')
  return { id: source.id.slice(verb.length + 1), when: verb === 'expire' ? 'TRUE' : 'expires_at > NOW()' }
}
