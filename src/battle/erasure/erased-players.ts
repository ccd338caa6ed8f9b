import { sql } from 'kysely'
import { viewWithout } from '../../engine/anonymous.js'
import type { Definition } from '../../engine/definition.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Shard } from '../../store/mysql/shard.js'

/** Of a row of `lasthit_battles`: what is stored of it may still show an erased player. */
export const IS_MARKED = sql<number>`EXISTS (SELECT 1 FROM lasthit_erased_battles AS mark
  WHERE mark.battle_id = lasthit_battles.id AND mark.stage = 'marked')`

export async function readErasedPlayers(shard: Shard, battle: string): Promise<string[]> {
  const rows = await shard.use((db) =>
    db.selectFrom('lasthit_erased_battles').select('player_id').where('battle_id', '=', battle).execute(),
  )
  return rows.map((row) => row.player_id)
}

/** An outcome as it may be shown. */
export function anonymousVerdict(
  book: RuleBook,
  { definition, erased }: { readonly definition: Definition; readonly erased: readonly string[] },
  verdict: Verdict,
): Verdict {
  if (erased.length === 0 || verdict.state === null) return verdict
  const rules = book.find(definition.rules, definition.version)
  return { ...verdict, state: viewWithout(rules, definition.config, verdict.state, erased) }
}
