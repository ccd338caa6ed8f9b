declare module '../../store/mysql/tables.js' {
  /** Only the first shard's tables are used. The ledger, and not these, decides who is still owed a gift. */
  interface Tables {
    /** An upload that nodes pay. */
    lasthit_gift_runs: {
      /** Of the batch's name and the gifts. */
      digest: string
      batch: string
      status: 'paying' | 'paid' | 'incomplete'
      players: number
      players_done: number
      /** JSON: the first of them. */
      faults: string
      fault_count: number
      started_by: string
      started_at: number
    }
    /** The gifts of a run that is being paid, as JSON that is deflated, in base64, and cut into parts. */
    lasthit_gift_parts: { digest: string; part: number; body: string }
  }
}

export {}
