import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted } from './report.js'

const PAGE = 5000

/** Books on another shard than their player's can balance, and yet no node will ever read them. */
export async function auditPlacement(shards: Shards, shard: Shard, report: AuditReport): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const from: string = after
    const page = await shard.use((db) =>
      db
        .selectFrom('lasthit_players')
        .select('player_id as id')
        .where('player_id', '>', from)
        .orderBy('player_id')
        .limit(PAGE)
        .execute(),
    )
    for (const { id } of page.filter((player) => shards.of(player.id) !== shard))
      report.breaches.push(`player ${quoted(id)} has books on shard ${shard.index}, which does not own them`)
    after = page[PAGE - 1]?.id
  }
}
