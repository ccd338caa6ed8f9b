import type { Generated } from 'kysely'
import { RANKING_DDL, type RankingTables } from '../features/rankings/tables.js'

export interface PlayerTables extends RankingTables {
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
  /** `checksum` covers every ledger row of this player and item. */
  lasthit_balances: { player_id: string; item: string; amount: number; checksum: Generated<number> }
  /** The first answer to each idempotency key. `reply` is JSON: a receipt, or an error if `refused`. */
  lasthit_requests: {
    player_id: string
    request_key: string
    request_hash: string
    refused: number
    reply: string
    created_at: number
  }
  /** One row for each battle that a player took part in, written with its grants. */
  lasthit_results: {
    player_id: string
    battle_id: string
    event: string | null
    team: string | null
    /** The guild whose total for the event this counts toward. */
    guild: string | null
    contribution: number
    place: number | null
    ended_at: number
    paid_at: number
  }
  /** One row: a random name under which Redis keeps copies of what this database holds. */
  lasthit_namespace: { id: number; name: string }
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
    checksum BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (player_id, item)
  )`,
  `lasthit_requests (
    player_id VARBINARY(128) NOT NULL,
    request_key VARBINARY(128) NOT NULL,
    request_hash VARBINARY(64) NOT NULL,
    refused TINYINT NOT NULL,
    reply MEDIUMBLOB NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, request_key)
  )`,
  `lasthit_results (
    player_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    event VARBINARY(128),
    team VARBINARY(128),
    guild VARBINARY(128),
    contribution BIGINT NOT NULL,
    place INT,
    ended_at BIGINT NOT NULL,
    paid_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, battle_id),
    KEY by_time (player_id, ended_at)
  )`,
  `lasthit_namespace (
    id INT NOT NULL PRIMARY KEY,
    name VARBINARY(32) NOT NULL
  )`,
  ...RANKING_DDL,
]
