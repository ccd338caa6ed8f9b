declare module '../../store/mysql/tables.js' {
  interface Tables {
    /** The row that a join locks, to count the members. */
    lasthit_guilds: { guild_id: string; name: string | null; created_at: number }
    lasthit_guild_members: { guild_id: string; player_id: string; joined_at: number }
    /** Who left lately, so that a roster can be read as of a past instant. */
    lasthit_guild_departures: { guild_id: string; left_at: number; member_id: string; joined_at: number }
    /** On the player's shard. An undecided XA branch keeps its lock, so delivery reads it without locking. */
    lasthit_guild_pointers: { player_id: string; guild_id: string | null }
    /** One row for each XA transaction that committed, on the shard that decided it. */
    lasthit_xa_decisions: { xid: string; decided_at: number }
  }
}

export {}
