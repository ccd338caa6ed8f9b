import { sql } from 'kysely'
import type { Shards } from '../../store/mysql/shards.js'
import { countBattles, SCAN_MS } from './battle-rows.js'
import { type Correction, latestCorrection, type Proposal } from './correction.js'
import type { CorrectionStatus, Difference } from './schemas.js'

const PAGE = 2000

export async function statusOf(shards: Shards, correction: Correction): Promise<CorrectionStatus> {
  const battles = await countBattles(shards, correction)
  const isLatest = (await latestCorrection(shards, correction.revision))?.number === correction.number
  const progress = battles.left > 0 ? 'correcting' : battles.open > 0 ? 'waiting' : 'done'
  const startedAt = new Date(correction.startedAt).toISOString()
  return { ...correction, startedAt, status: isLatest ? progress : 'superseded', battles }
}

/** What a correction has found due so far, and failed to take, for each player and item. */
export async function readDifferences(shards: Shards, { revision, number }: Proposal): Promise<Difference[]> {
  const all: Difference[] = []
  for (const shard of shards.all) {
    for (let after = { player: '', item: '' }; ; ) {
      const { player, item } = after
      const page = await shard.use(
        (db) =>
          db
            .selectFrom('lasthit_corrected_items')
            .select([
              'player_id as player',
              'item',
              sql<string>`SUM(due)`.as('due'),
              sql<string>`SUM(moved - due)`.as('short'),
            ])
            .where((eb) => eb.and({ revision, number }))
            .where('item', '!=', '')
            .where(sql<boolean>`(player_id > ${player} OR (player_id = ${player} AND item > ${item}))`)
            .groupBy(['player_id', 'item'])
            .orderBy('player_id')
            .orderBy('item')
            .limit(PAGE)
            .execute(),
        SCAN_MS,
      )
      for (const { due, short, ...row } of page)
        all.push({ ...row, due: Number(due), shortfall: Number(short) })
      const last = page[PAGE - 1]
      if (!last) break
      after = last
    }
  }
  return all
}
