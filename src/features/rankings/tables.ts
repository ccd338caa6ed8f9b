export type BoardKind = 'players' | 'guilds'

export interface Total {
  event: string
  total: number
  /** Orders those with equal totals: see `arrivalOf`. */
  arrival: number
  /** How many results it adds up. Of two readings of a total, the one with more is the newer. */
  results: number
}

declare module '../../store/mysql/tables.js' {
  interface Tables {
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
    /** How many results have reached a board in Redis. Only the sum over all shards has a meaning. */
    lasthit_ranked: { event: string; board: BoardKind; results: number }
  }
}
