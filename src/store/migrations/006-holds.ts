import type { Migration } from 'kysely'
import { createTables } from './ddl.js'

const TABLES = [
  `lasthit_holds (
    player_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    hold INT NOT NULL,
    purpose VARBINARY(8) NOT NULL,
    status VARBINARY(8) NOT NULL,
    seat_group VARBINARY(128),
    taken_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, battle_id, hold),
    KEY by_seat (player_id, seat_group, status)
  )`,
  `lasthit_host_holds (
    battle_id VARBINARY(128) NOT NULL,
    host_id VARBINARY(128) NOT NULL,
    hold INT NOT NULL,
    used TINYINT NOT NULL,
    PRIMARY KEY (battle_id, host_id, hold)
  )`,
]

export const holds: Migration = { up: (db) => createTables(db, TABLES) }
