import { LasthitError } from '../protocol/errors.js'
import { isDuplicate } from '../store/mysql/errors.js'
import type { Shard } from '../store/mysql/shard.js'
import type { Db } from '../store/mysql/tables.js'
import { lockPlayers, post } from './books.js'
import type { LedgerRow } from './checksum.js'
import { type Entry, entryOf, REVERSED_BY } from './entries.js'
import { HOLD_KINDS, type Posting, type StudioBooks } from './grant-hook.js'

export interface Reversal {
  readonly player: string
  readonly entry: number
  readonly reason: string
}

/** Undoes an entry with an opposite one. Its source is that entry, so the ledger's key admits it once. */
export async function reverse(
  shard: Shard,
  reversal: Reversal,
  { onGrant, externalItems }: StudioBooks,
): Promise<{ created: boolean; entry: Entry }> {
  const { player, entry, reason } = reversal
  const original = await shard.read((db) =>
    db
      .selectFrom('lasthit_ledger')
      .selectAll()
      .where('player_id', '=', player)
      .where('entry', '=', entry)
      .executeTakeFirst(),
  )
  if (!original) throw new LasthitError('entry_not_found', `${player} has no entry ${entry}.`)
  // The battle may still return a cost, and the player would then have it twice.
  if (['reversal', 'correction', ...HOLD_KINDS].includes(original.source_kind)) {
    throw new LasthitError(
      'not_reversible',
      `Entry ${entry} is a ${original.source_kind}. Grant or spend its items instead.`,
    )
  }
  const posting: Posting = {
    player,
    source: { kind: 'reversal', id: String(entry) },
    undoes: { kind: original.source_kind, id: original.source_id, index: original.source_index },
    items: [{ item: original.item, amount: -original.amount, reason }],
  }
  try {
    const { rows } = await shard.transaction(async (db, connection) => {
      if (original.source_kind === 'battle') await refuseIfCorrected(db, reversal)
      return post(db, connection, [posting], onGrant, externalItems)
    })
    return { created: true, entry: entryOf(rows[0] as LedgerRow) }
  } catch (error) {
    if (!isDuplicate(error)) throw error
    return { created: false, entry: await readEarlier(shard, reversal) }
  }
}

/** A correction has changed what the battle paid of this item, so the entry's opposite would no longer undo it. */
async function refuseIfCorrected(db: Db, { player, entry }: Reversal): Promise<void> {
  await lockPlayers(db, [{ player }])
  const correction = await db
    .selectFrom('lasthit_ledger as l')
    .innerJoin('lasthit_ledger as c', (join) =>
      join
        .onRef('c.player_id', '=', 'l.player_id')
        .on('c.source_kind', '=', 'correction')
        .onRef('c.source_id', '=', 'l.source_id')
        .onRef('c.item', '=', 'l.item'),
    )
    .select('c.entry')
    .where('l.player_id', '=', player)
    .where('l.entry', '=', entry)
    .where(REVERSED_BY, 'is', null)
    .executeTakeFirst()
  if (!correction) return
  const message = `Entry ${correction.entry} has corrected entry ${entry}. Grant or spend its items instead.`
  throw new LasthitError('not_reversible', message)
}

async function readEarlier(shard: Shard, { player, entry, reason }: Reversal): Promise<Entry> {
  const row = await shard.read((db) =>
    db
      .selectFrom('lasthit_ledger')
      .selectAll()
      .where('player_id', '=', player)
      .where('source_kind', '=', 'reversal')
      .where('source_id', '=', String(entry))
      .executeTakeFirstOrThrow(),
  )
  if (row.reason === reason) return entryOf(row)
  throw new LasthitError(
    'already_reversed',
    `Entry ${row.entry} has reversed entry ${entry}, for another reason.`,
  )
}
