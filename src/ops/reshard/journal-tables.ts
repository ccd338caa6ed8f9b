declare module '../../store/mysql/tables.js' {
  /** Only shard 0 has rows in these. */
  interface Tables {
    /** Every node that has started and not stopped cleanly. */
    lasthit_nodes: { node: string; host: string; pid: number; seen_at: number }
    /** One row while a move is under way: the whole `Move`. */
    lasthit_reshard: { slot: number; move: string }
  }
}

export {}
