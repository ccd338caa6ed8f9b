/** Their rows belong to the shard itself. */
export interface OutageTables {
  /** One row: when a node last reached both stores, and when the latest outage ended. */
  lasthit_pulse: { id: number; pulse_at: number; outage_end: number }
  lasthit_outages: { ended_at: number; started_at: number; cause: 'redis' | 'mysql' }
}

export const OUTAGE_DDL: readonly string[] = [
  `lasthit_pulse (
    id INT NOT NULL PRIMARY KEY,
    pulse_at BIGINT NOT NULL,
    outage_end BIGINT NOT NULL
  )`,
  `lasthit_outages (
    ended_at BIGINT NOT NULL PRIMARY KEY,
    started_at BIGINT NOT NULL,
    cause VARBINARY(8) NOT NULL
  )`,
]
