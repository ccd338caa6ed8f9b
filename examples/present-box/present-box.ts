import type { OnGrant } from 'lasthit'

/** Runs in the transaction that writes the ledger, so a present is stored if and only if its grant is. */
export const fillPresentBox: OnGrant = async ({ player, source, items }, transaction) => {
  // Spends and the API's grants come here too.
  if (source.kind !== 'battle') return
  const rows = items.map(({ item, amount, reason }, line) => [player, source.id, line, item, amount, reason])
  await transaction.query(
    'INSERT INTO present_box (player_id, battle_id, line, item, amount, reason) VALUES ?',
    [rows],
  )
}
