import { checkBattle } from './battle.js'
import { checkBooks } from './books.js'
import { checkGuilds } from './guilds.js'
import { checkPostings } from './postings.js'
import { checkRankings } from './rankings.js'
import type { Breach, Flag, RunRecord } from './record.js'
import { indexBy, type Stored } from './stored.js'

/** Every way in which what was said in a run, and what the shards hold after it, break a guarantee. */
export function check(record: RunRecord, stored: Stored): Breach[] {
  const breaches: Breach[] = []
  const flag: Flag = (guarantee, what) => void breaches.push({ guarantee, what })
  const grants = stored.ledger.filter((row) => row.source_kind === 'battle')
  const costs = stored.ledger.filter((row) => ['cost', 'refund'].includes(row.source_kind))
  const tables = Object.entries({
    battles: indexBy(stored.battles, 'id'),
    segments: indexBy(stored.segments, 'battle_id'),
    outcomes: indexBy(stored.outcomes, 'battle_id'),
    results: indexBy(stored.results, 'battle_id'),
    ledger: indexBy(grants, 'source_id'),
    costs: indexBy(costs, 'source_id'),
  })
  for (const battle of record.battles) {
    const rows = Object.fromEntries(tables.map(([table, rowsOf]) => [table, rowsOf(battle.id)]))
    checkBattle(battle, rows as never, record.troubles, (guarantee, what) =>
      flag(guarantee, `${battle.id}: ${what}`),
    )
  }
  const played = new Set(record.battles.map(({ id }) => id))
  for (const { player_id, source_id } of [...grants, ...costs]) {
    if (!played.has(source_id))
      flag('exactly once', `${player_id} has an entry for ${source_id}, which nobody created`)
  }
  for (const checkPart of [checkPostings, checkBooks, checkGuilds, checkRankings])
    checkPart(record, stored, flag)
  return breaches
}
