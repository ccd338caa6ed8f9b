import type { Generated } from 'kysely'
import { SIGHTING_DDL, type SightingTables } from './sightings.js'

export interface BattleTables extends SightingTables {
  lasthit_battles: {
    id: string
    rules: string
    version: number
    event: string | null
    /** The whole `Definition`, seed included. */
    definition: string
    request_hash: string
    created_at: number
    starts_at: number
    status: 'open' | 'closing' | 'parked' | 'ended'
    /** How far the log had come when `due_at` and `summary` were written. */
    position: number
    summary: string
    /** When the battle next needs a node: for a timer, a close or grants. Null while it is paused. */
    due_at: number | null
    /** Sweepers leave the battle alone until then. Null once it is paid in full. */
    sweep_at: number | null
    parked_reason: string | null
    /** A copy of the reason and the winner, for lists. */
    outcome: string | null
  }
  lasthit_segments: { battle_id: string; position: number; body: string }
  lasthit_checkpoints: { battle_id: string; position: number; hash: string; state: string }
  lasthit_outcomes: {
    battle_id: string
    /** The whole `Verdict` or, for a large one, the digest and the number of its parts. */
    verdict: string
    closed_at: number
    /** When to try the webhook next. Null once it is accepted, or if the closing node had none set. */
    notify_at: number | null
    notify_attempts: Generated<number>
    /** 0 while the log is whole. Anything else means that it must not be read. */
    pruned: Generated<number>
    compacted: Generated<number>
    /** Housekeepers leave the log alone until then. */
    tidy_at: Generated<number>
  }
  lasthit_outcome_parts: { battle_id: string; digest: string; part: number; body: string }
}

export const BATTLE_DDL: readonly string[] = [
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
  ...SIGHTING_DDL,
]
