import type { Generated } from 'kysely'

declare module '../store/mysql/tables.js' {
  interface Tables {
    /** The row that every change to a player's books locks first. `entries` counts their ledger rows. */
    lasthit_players: { player_id: string; entries: number }
    lasthit_ledger: {
      player_id: string
      /** Counts up from 1 for each player. */
      entry: number
      source_kind: string
      source_id: string
      source_index: number
      item: string
      amount: number
      reason: string
      created_at: number
    }
    /** `checksum` covers every ledger row of this player and item. */
    lasthit_balances: { player_id: string; item: string; amount: number; checksum: Generated<number> }
    /** The first answer to each idempotency key. `reply` is JSON: a receipt, or an error if `refused`. */
    lasthit_requests: {
      player_id: string
      request_key: string
      request_hash: string
      refused: number
      reply: string
      created_at: number
    }
    /** A cost that a battle has taken, or a seat in it. Its items are in the ledger: see `firstIndexOf`. */
    lasthit_holds: {
      player_id: string
      battle_id: string
      hold: number
      /** `lost` is one that a battle used, and whose cost a restore gave back. */
      purpose: 'host' | 'join' | 'action' | 'lost'
      /** It leaves `open` once, under the player's lock. One that the log used stays open until the battle's outcome. */
      status: 'open' | 'used' | 'returned'
      /** While the hold is open, it counts toward this group's seat limit. */
      seat_group: string | null
      taken_at: number
    }
    /** One row for each battle that a player took part in, written with its grants. */
    lasthit_results: {
      player_id: string
      battle_id: string
      event: string | null
      team: string | null
      /** The guild whose total for the event this counts toward. */
      guild: string | null
      contribution: number
      place: number | null
      ended_at: number
      paid_at: number
    }
  }
}
