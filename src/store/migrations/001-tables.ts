import type { Migration } from 'kysely'
import { createTables } from './ddl.js'

const TABLES = [
  `lasthit_shard (
    id INT NOT NULL PRIMARY KEY,
    shard_index INT NOT NULL,
    shard_count INT NOT NULL,
    fingerprint VARBINARY(16) NOT NULL,
    notice VARBINARY(500)
  )`,
  `lasthit_barrier (
    slot INT NOT NULL PRIMARY KEY,
    writes BIGINT NOT NULL
  )`,
  `lasthit_battles (
    id VARBINARY(128) NOT NULL PRIMARY KEY,
    rules VARBINARY(128) NOT NULL,
    version INT NOT NULL,
    event VARBINARY(128),
    definition MEDIUMBLOB NOT NULL,
    request_hash VARBINARY(64) NOT NULL,
    created_at BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    status VARBINARY(8) NOT NULL,
    position INT NOT NULL,
    summary BLOB NOT NULL,
    due_at BIGINT,
    sweep_at BIGINT,
    parked_reason BLOB,
    outcome BLOB,
    KEY by_age (created_at),
    KEY by_status (status, created_at),
    KEY by_start (status, starts_at),
    KEY to_sweep (sweep_at)
  )`,
  `lasthit_segments (
    battle_id VARBINARY(128) NOT NULL,
    position INT NOT NULL,
    body MEDIUMBLOB NOT NULL,
    PRIMARY KEY (battle_id, position)
  )`,
  `lasthit_checkpoints (
    battle_id VARBINARY(128) NOT NULL PRIMARY KEY,
    position INT NOT NULL,
    hash VARBINARY(32) NOT NULL,
    state LONGBLOB NOT NULL
  )`,
  `lasthit_outcomes (
    battle_id VARBINARY(128) NOT NULL,
    verdict LONGBLOB NOT NULL,
    closed_at BIGINT NOT NULL,
    notify_at BIGINT,
    notify_attempts INT NOT NULL DEFAULT 0,
    pruned TINYINT NOT NULL DEFAULT 0,
    compacted TINYINT NOT NULL DEFAULT 0,
    tidy_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (battle_id),
    KEY to_notify (notify_at),
    KEY to_compact (compacted, pruned, closed_at),
    KEY to_prune (pruned, closed_at)
  )`,
  `lasthit_sightings (
    battle_id VARBINARY(128) NOT NULL,
    player_id VARBINARY(128) NOT NULL,
    seen_at BIGINT NOT NULL,
    late_at BIGINT,
    PRIMARY KEY (battle_id, player_id),
    KEY by_player (player_id, seen_at)
  )`,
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
  `lasthit_player_totals (
    player_id VARBINARY(128) NOT NULL,
    event VARBINARY(128) NOT NULL,
    total BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    results BIGINT NOT NULL,
    PRIMARY KEY (player_id, event)
  )`,
  `lasthit_guild_totals (
    guild_id VARBINARY(128) NOT NULL,
    event VARBINARY(128) NOT NULL,
    total BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    results BIGINT NOT NULL,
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
  `lasthit_catalog (
    revision INT NOT NULL PRIMARY KEY,
    digest VARBINARY(16) NOT NULL,
    files LONGBLOB NOT NULL,
    bosses LONGBLOB NOT NULL,
    published_by VARBINARY(128) NOT NULL,
    published_at BIGINT NOT NULL
  )`,
  `lasthit_guilds (
    guild_id VARBINARY(128) NOT NULL PRIMARY KEY,
    name VARBINARY(400),
    created_at BIGINT NOT NULL
  )`,
  `lasthit_guild_members (
    guild_id VARBINARY(128) NOT NULL,
    player_id VARBINARY(128) NOT NULL,
    joined_at BIGINT NOT NULL,
    PRIMARY KEY (guild_id, player_id)
  )`,
  `lasthit_guild_pointers (
    player_id VARBINARY(128) NOT NULL PRIMARY KEY,
    guild_id VARBINARY(128)
  )`,
  `lasthit_xa_decisions (
    xid VARBINARY(64) NOT NULL PRIMARY KEY,
    decided_at BIGINT NOT NULL,
    KEY to_prune (decided_at)
  )`,
  `lasthit_nodes (
    node VARBINARY(32) NOT NULL PRIMARY KEY,
    host VARBINARY(255) NOT NULL,
    pid BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
  )`,
  `lasthit_reshard (
    slot INT NOT NULL PRIMARY KEY,
    move MEDIUMBLOB NOT NULL
  )`,
]

export const tables: Migration = { up: (db) => createTables(db, TABLES) }
