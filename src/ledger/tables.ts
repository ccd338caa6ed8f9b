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
