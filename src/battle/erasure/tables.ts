import type { Generated } from 'kysely'

declare module '../../store/mysql/tables.js' {
  interface Tables {
    /** Every shard has every row, so a join asks no other shard, and a shard that is restored can get them back. */
    lasthit_erasures: {
      player: string
      /** When this shard learnt of it. None of its later battles has the player's name. */
      requested_at: number
      finished_at: number | null
    }
    /** A battle that an erased player was in. */
    lasthit_erased_battles: {
      battle_id: string
      player_id: string
      /** `marked`: filtered as it is read. `retired`: the outcome is clean and the log unused. `done`: nothing is left. */
      stage: 'marked' | 'retired' | 'done'
      /** The pulse's `erasures` when nodes were told of it; 0 until then. */
      announcement: Generated<number>
    }
  }
}
