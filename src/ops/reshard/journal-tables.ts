/** Only shard 0 has rows in these. */
export interface ReshardTables {
  /** Every node that has started and not stopped cleanly. */
  lasthit_nodes: { node: string; host: string; pid: number; seen_at: number }
  /** One row while a move is under way: the whole `Move`. */
  lasthit_reshard: { slot: number; move: string }
}

export const RESHARD_DDL: readonly string[] = [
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
