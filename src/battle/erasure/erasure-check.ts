import { setImmediate } from 'node:timers/promises'
import type { Shard } from '../../store/mysql/shard.js'

const PLAYERS_PER_READ = 500

interface Batch {
  readonly players: string[]
  readonly erased: Promise<string[]>
}

/** Asks a battle's shard whether those who join are erased. Joins that come together share a statement. */
export class ErasureCheck {
  readonly #shard: Shard
  /** The one that has not been sent yet. */
  #open: Batch | null = null

  constructor(shard: Shard) {
    this.#shard = shard
  }

  async isErased(player: string): Promise<boolean> {
    if (!this.#open || this.#open.players.length >= PLAYERS_PER_READ) this.#open = this.#begin()
    this.#open.players.push(player)
    return (await this.#open.erased).includes(player)
  }

  #begin(): Batch {
    const players: string[] = []
    const read = async (): Promise<string[]> => {
      await setImmediate()
      if (this.#open?.players === players) this.#open = null
      const rows = await this.#shard.use((db) =>
        db.selectFrom('lasthit_erasures').select('player').where('player', 'in', players).execute(),
      )
      return rows.map((row) => row.player)
    }
    return { players, erased: read() }
  }
}
