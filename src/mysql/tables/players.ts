export interface PlayerTables {
  /** The row that every change to a player's books locks first. `entries` counts their ledger rows. */
  lasthit_players: { player_id: string; entries: number }
  lasthit_ledger: {
    player_id: string
    /** Counts up from 1 for each player. */
    entry: number
    source_kind: string
    source_id: string
    source_index: number
    item: string
    amount: number
    reason: string
    created_at: number
  }
  lasthit_balances: { player_id: string; item: string; amount: number }
  /** One row for each battle that a player took part in, written with its grants. */
  lasthit_results: {
    player_id: string
    battle_id: string
    event: string | null
    team: string | null
    contribution: number
    place: number | null
    ended_at: number
    paid_at: number
  }
}

export const PLAYER_DDL: readonly string[] = [
  `lasthit_players (
    player_id VARBINARY(128) NOT NULL PRIMARY KEY,
    entries BIGINT NOT NULL
  )`,
  `lasthit_ledger (
    player_id VARBINARY(128) NOT NULL,
    entry BIGINT NOT NULL,
    source_kind VARBINARY(16) NOT NULL,
    source_id VARBINARY(128) NOT NULL,
    source_index INT NOT NULL,
    item VARBINARY(128) NOT NULL,
    amount BIGINT NOT NULL,
    reason VARBINARY(2000) NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, entry),
    UNIQUE KEY once (player_id, source_kind, source_id, source_index)
  )`,
  `lasthit_balances (
    player_id VARBINARY(128) NOT NULL,
    item VARBINARY(128) NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (player_id, item)
  )`,
  `lasthit_results (
    player_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    event VARBINARY(128),
    team VARBINARY(128),
    contribution BIGINT NOT NULL,
    place INT,
    ended_at BIGINT NOT NULL,
    paid_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, battle_id),
    KEY by_time (player_id, ended_at)
  )`,
]
