export interface SightingTables {
  /** On the battle's shard, so that a player's battles can be found while the player's own shard is down. */
  lasthit_sightings: {
    battle_id: string
    player_id: string
    seen_at: number
    /** When a node first answered the player `battle_over` without the log, by that node's clock. */
    late_at: number | null
  }
}

export const SIGHTING_DDL: readonly string[] = [
  `lasthit_sightings (
    battle_id VARBINARY(128) NOT NULL,
    player_id VARBINARY(128) NOT NULL,
    seen_at BIGINT NOT NULL,
    late_at BIGINT,
    PRIMARY KEY (battle_id, player_id),
    KEY by_player (player_id, seen_at)
  )`,
]
