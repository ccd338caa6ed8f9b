import { type Migration, sql } from 'kysely'
import { createTables, hasKey } from './ddl.js'

const TABLES = [
  `lasthit_events (
    event_id VARBINARY(128) NOT NULL PRIMARY KEY,
    definition MEDIUMBLOB NOT NULL,
    revision INT NOT NULL,
    status VARBINARY(8) NOT NULL,
    is_league TINYINT NOT NULL,
    closes_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    defined_at BIGINT NOT NULL,
    changes INT NOT NULL DEFAULT 0,
    league_changes INT NOT NULL DEFAULT 0,
    tally INT,
    frozen_at BIGINT,
    closed_at BIGINT,
    waiting_for BLOB,
    KEY by_close (closes_at)
  )`,
  `lasthit_event_disqualifications (
    event_id VARBINARY(128) NOT NULL,
    kind VARBINARY(8) NOT NULL,
    id VARBINARY(128) NOT NULL,
    reason VARBINARY(2000) NOT NULL,
    disqualified_at BIGINT NOT NULL,
    restored_reason VARBINARY(2000),
    restored_at BIGINT,
    PRIMARY KEY (event_id, kind, id)
  )`,
  `lasthit_event_scores (
    event_id VARBINARY(128) NOT NULL,
    tally INT NOT NULL,
    id VARBINARY(128) NOT NULL,
    total BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    PRIMARY KEY (event_id, tally, id)
  )`,
  `lasthit_event_ranks (
    event_id VARBINARY(128) NOT NULL,
    tally INT NOT NULL,
    board VARBINARY(8) NOT NULL,
    place INT NOT NULL,
    id VARBINARY(128) NOT NULL,
    total BIGINT NOT NULL,
    arrival BIGINT NOT NULL,
    PRIMARY KEY (event_id, tally, board, place),
    UNIQUE KEY once (event_id, tally, board, id)
  )`,
  `lasthit_event_members (
    event_id VARBINARY(128) NOT NULL,
    tally INT NOT NULL,
    place INT NOT NULL,
    member_id VARBINARY(128) NOT NULL,
    guild VARBINARY(128) NOT NULL,
    PRIMARY KEY (event_id, tally, place, member_id),
    UNIQUE KEY once (event_id, tally, member_id)
  )`,
  `lasthit_league_guilds (
    event_id VARBINARY(128) NOT NULL,
    guild VARBINARY(128) NOT NULL,
    PRIMARY KEY (event_id, guild)
  )`,
  `lasthit_league_rounds (
    event_id VARBINARY(128) NOT NULL,
    round INT NOT NULL,
    status VARBINARY(8) NOT NULL,
    scheduled_at BIGINT NOT NULL,
    rosters_at BIGINT,
    starts_at BIGINT,
    latest_start BIGINT,
    request MEDIUMBLOB,
    PRIMARY KEY (event_id, round)
  )`,
  `lasthit_league_matches (
    event_id VARBINARY(128) NOT NULL,
    round INT NOT NULL,
    slot INT NOT NULL,
    kind VARBINARY(8) NOT NULL,
    home VARBINARY(128) NOT NULL,
    away VARBINARY(128),
    battle VARBINARY(128),
    teams MEDIUMBLOB,
    result VARBINARY(8),
    ended_at BIGINT,
    home_score BIGINT NOT NULL DEFAULT 0,
    away_score BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (event_id, round, slot),
    KEY undecided (event_id, result)
  )`,
  `lasthit_guild_departures (
    guild_id VARBINARY(128) NOT NULL,
    left_at BIGINT NOT NULL,
    member_id VARBINARY(128) NOT NULL,
    joined_at BIGINT NOT NULL,
    PRIMARY KEY (guild_id, left_at, member_id, joined_at)
  )`,
]

export const events: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    if (!(await hasKey(db, 'lasthit_guild_totals', 'by_event')))
      await sql`ALTER TABLE lasthit_guild_totals ADD KEY by_event (event)`.execute(db)
  },
}
