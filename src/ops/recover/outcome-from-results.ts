import { randomBytes } from 'node:crypto'
import { findBattle } from '../../battle/battle-rows.js'
import type { OutcomeCopy } from '../../battle/closing/outcome-copies.js'
import type { Definition } from '../../engine/definition.js'
import type { UsedHolds } from '../../engine/holds.js'
import type { Award } from '../../engine/verdict.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db } from '../../store/mysql/tables.js'
import { SCAN_TIMEOUT_MS } from '../audit/report.js'

/**
 * An outcome that plans just what a battle is known to have paid, so that it can't pay again. It has a winner only
 * if one player was paid the tier `winner`.
 */
export async function outcomeFromResults(shards: Shards, id: string): Promise<OutcomeCopy> {
  const awards: Award[] = []
  let [event, endedAt]: [string | null, number] = [null, 0]
  for (const shard of shards.all) {
    for (const result of await shard.use((db) => readResults(db, id), SCAN_TIMEOUT_MS)) {
      const { player, team, contribution, rank } = result
      const grants = await shard.use((db) => readGrants(db, id, player))
      awards.push({ player, team, contribution, rank, grants, missed: [] })
      event = result.event
      endedAt = result.ended_at
    }
  }
  awards.sort((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE))
  const winners = awards.filter(({ grants }) => grants.some(({ tier }) => tier === 'winner'))
  const winner = winners.length === 1 ? (winners[0]?.player ?? null) : null
  const stored = await findBattle(shards.of(id), id)
  return {
    definition: stored?.definition ?? unknownBattle(id, event, endedAt),
    requestHash: stored?.requestHash ?? '',
    tags: [],
    verdict: {
      outcome: { reason: 'recovered', winner, winningTeam: null },
      end: { position: 0, stamp: endedAt, player: null, seq: null },
      timeMs: 0,
      state: null,
      awards,
      usedHolds: await keptHolds(shards, id, awards),
    },
  }
}

/** Those that the lost outcome is known to have kept, and the open ones of players whose contribution survives. */
async function keptHolds(shards: Shards, id: string, awards: readonly Award[]): Promise<UsedHolds> {
  const tookPart = new Set(awards.filter((award) => award.contribution > 0).map((award) => award.player))
  const kept = new Map<string, number[]>()
  for (const shard of shards.all) {
    const rows = await shard.use(
      (db) =>
        db
          .selectFrom('lasthit_holds')
          .select(['player_id as player', 'hold', 'status'])
          .where('battle_id', '=', id)
          .execute(),
      SCAN_TIMEOUT_MS,
    )
    for (const { player, hold, status } of rows) {
      if (status === 'used' || (status === 'open' && tookPart.has(player)))
        kept.set(player, [...(kept.get(player) ?? []), hold])
    }
  }
  return [...kept]
}

function readResults(db: Db, id: string) {
  return db
    .selectFrom('lasthit_results')
    .select(['player_id as player', 'team', 'contribution', 'place as rank', 'event', 'ended_at'])
    .where('battle_id', '=', id)
    .execute()
}

function readGrants(db: Db, id: string, player: string): Promise<Award['grants']> {
  return db
    .selectFrom('lasthit_ledger')
    .select(['item', 'amount', 'reason as tier'])
    .where((eb) => eb.and({ player_id: player, source_kind: 'battle', source_id: id }))
    .orderBy('source_index')
    .execute()
}

/** It keeps the ID taken. */
function unknownBattle(id: string, event: string | null, createdAt: number): Definition {
  const nothing = { teams: [], host: null, catalog: null, startsAt: null }
  const seed = randomBytes(32).toString('base64url')
  return { id, rules: 'unknown', version: 1, config: { durationMs: 1 }, event, createdAt, seed, ...nothing }
}
