declare module '../../store/mysql/tables.js' {
  interface Tables {
    /** An order to make a revision's rewards those of another. Only the first shard's table is used. */
    lasthit_corrections: {
      revision: number
      /** Counts from 1 for each revision. The highest is in force. */
      number: number
      right_revision: number
      reason: string
      started_by: string
      started_at: number
    }
    /**
     * What a correction found that one battle owed one player, written with the ledger's rows. A player who was owed
     * nothing has a row with an empty `item`, so that an earlier correction which comes late leaves them alone.
     */
    lasthit_corrected_items: {
      player_id: string
      battle_id: string
      number: number
      item: string
      revision: number
      /** Negative for what was to be taken. */
      due: number
      /** It differs from `due` by the shortfall. */
      moved: number
      corrected_at: number
    }
  }
}

export {}
