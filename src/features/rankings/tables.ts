export type BoardKind = 'players' | 'guilds'

export interface Total {
  event: string
  total: number
  /** Orders those with equal totals: see `arrivalOf`. */
  arrival: number
  /** How many results it adds up. Of two readings of a total, the one with more is the newer. */
  results: number
}

export interface RankingTables {
  lasthit_player_totals: Total & { player_id: string }
  lasthit_guild_totals: Total & { guild_id: string }
  /** The results that a guild's total adds up. The key is what counts each once. */
  lasthit_guild_credits: {
    guild_id: string
    battle_id: string
    member_id: string
    event: string
    contribution: number
    arrival: number
  }
  /** Results that have yet to reach a board in Redis. It is nearly empty, so it needs no other index. */
  lasthit_unranked: { player_id: string; battle_id: string; board: BoardKind; due_at: number }
  /** How many results have left `lasthit_unranked`. Only the sum over all shards has a meaning. */
  lasthit_ranked: { event: string; board: BoardKind; results: number }
}

const TOTAL_COLUMNS = `event VARBINARY(128) NOT NULL,
    total BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    results BIGINT NOT NULL`

export const RANKING_DDL: readonly string[] = [
  `lasthit_player_totals (
    player_id VARBINARY(128) NOT NULL,
    ${TOTAL_COLUMNS},
    PRIMARY KEY (player_id, event)
  )`,
  `lasthit_guild_totals (
    guild_id VARBINARY(128) NOT NULL,
    ${TOTAL_COLUMNS},
    PRIMARY KEY (guild_id, event)
  )`,
  `lasthit_guild_credits (
    guild_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    member_id VARBINARY(128) NOT NULL,
    event VARBINARY(128) NOT NULL,
    contribution BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    PRIMARY KEY (guild_id, battle_id, member_id)
  )`,
  `lasthit_unranked (
    player_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    board VARBINARY(8) NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, battle_id, board)
  )`,
  `lasthit_ranked (
    event VARBINARY(128) NOT NULL,
    board VARBINARY(8) NOT NULL,
    results BIGINT NOT NULL,
    PRIMARY KEY (event, board)
  )`,
]
