import type { Generated } from 'kysely'

declare module '../store/mysql/tables.js' {
  interface Tables {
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
      /** When a timer or the deadline is next due, or since when it is parked or ended. Null if nothing is due. */
      due_at: number | null
      parked_reason: string | null
      /** A copy of the reason and the winner, for lists. */
      outcome: string | null
      host: string | null
      /** A JSON array. Null for a battle from before there were tags. */
      tags: string | null
      /** As of `position`. It means nothing unless the status is `open`. */
      free_seats: number
      catalog_revision: number | null
      /** The number of the latest correction of that revision that is done with the battle, and why it skipped it. */
      corrected: Generated<number>
      skipped_why: string | null
    }
    /** A battle in one list. An empty `tag`, `event` or `rules` is for lists that do not filter by it. */
    lasthit_listings: {
      battle_id: string
      tag: string
      event: string
      rules: string
      /** The battle's status, with `open` split by whether it has a free seat. */
      stage: 'joinable' | 'full' | 'closing' | 'parked' | 'ended'
      hp: number
      created_at: number
      starts_at: number
      /** 1 if it was scheduled when the row was written. Its timer has the row written again soon after the start. */
      scheduled: number
    }
    /** On the battle's shard, and written with its progress, so a join waits for no other shard. */
    lasthit_participants: {
      battle_id: string
      player_id: string
      /** 1 once the battle has ended or the player is kicked. */
      is_past: number
      /** The battle's. */
      created_at: number
    }
    /** Its key decides between the creation that a host paid for and the refund. The battle need not exist. */
    lasthit_host_holds: { battle_id: string; host_id: string; hold: number; used: number }
    lasthit_segments: { battle_id: string; position: number; body: string }
    lasthit_checkpoints: { battle_id: string; position: number; hash: string; state: string }
    lasthit_outcomes: {
      battle_id: string
      /** The whole `Verdict` or, for a large one, the digest and the number of its parts. */
      verdict: string
      closed_at: number
      /** 0 while the log is whole. Anything else means that it must not be read. */
      pruned: Generated<number>
    }
    lasthit_outcome_parts: { battle_id: string; digest: string; part: number; body: string }
    /** Of other shards' battles. A reshard leaves them where they are, which is never where the battle goes. */
    lasthit_outcome_copies: { battle: string; digest: string; part: number; body: string; copied_at: number }
    /** On the battle's shard, so that a player's battles can be found while the player's own shard is down. */
    lasthit_sightings: {
      battle_id: string
      player_id: string
      seen_at: number
      /** When a node first answered the player `battle_over` without the log, by that node's clock. */
      late_at: number | null
      /** The name that the player was seated under. Null for one who was never seated. */
      name: string | null
      /** When the player was first seated, which may be long after a first, refused try. */
      seated_at: number | null
    }
    lasthit_outages: { ended_at: number; started_at: number; cause: 'redis' | 'mysql' }
  }
}
