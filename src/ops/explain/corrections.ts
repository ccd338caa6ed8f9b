import { z } from 'zod'
import type { Shard } from '../../store/mysql/shard.js'
import { quoted } from '../audit/report.js'
import { isoOf } from './history.js'

export const correctionLineSchema = z.object({
  revision: z.int().describe('The catalog’s revision that was wrong.'),
  item: z.string(),
  due: z.int().describe('Negative for what was to be taken.'),
  moved: z.int(),
  at: z.iso.datetime(),
})
type CorrectionLine = z.infer<typeof correctionLineSchema>

export async function readCorrections(
  shard: Shard,
  battle: string,
  player: string,
): Promise<CorrectionLine[]> {
  const rows = await shard.read((db) =>
    db
      .selectFrom('lasthit_corrected_items')
      .select(['revision', 'item', 'due', 'moved', 'corrected_at'])
      .where((eb) => eb.and({ player_id: player, battle_id: battle }))
      .where('item', '!=', '')
      .orderBy('number')
      .orderBy('item')
      .execute(),
  )
  return rows.map(({ corrected_at, ...row }) => ({ ...row, at: isoOf(corrected_at) }))
}

export function describeCorrection({ revision, item, due, moved, at }: CorrectionLine): string {
  const change = `${due > 0 ? 'paid' : 'took back'} ${Math.abs(moved)} ${quoted(item)}`
  const short = moved === due ? '' : ` The player no longer had the other ${moved - due}.`
  return `A correction of the catalog’s revision ${revision} ${change} at ${at}.${short}`
}
