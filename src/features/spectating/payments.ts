import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../../engine/verdict.js'
import type { ShownReward } from '../../protocol/feed.js'
import { type FeedParts, horizon } from './parts.js'

const PRIME_MS = 500
const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 2000

/** The rewards of an ended battle, and which of them the ledger has. */
export class Payments {
  readonly rewards: ShownReward[]
  readonly #parts: FeedParts
  readonly #battleId: string
  readonly #asking = new Set<number>()
  readonly #found = new Set<string>()
  readonly #news: string[] = []
  #waitMs = FIRST_WAIT_MS
  #askAt = 0

  constructor(parts: FeedParts, battleId: string, { awards }: Verdict) {
    this.#parts = parts
    this.#battleId = battleId
    this.rewards = awards
      .filter(({ grants }) => grants.length > 0)
      .map(({ player, grants }) => ({
        player,
        items: grants.map(({ item, amount }) => ({ item, amount })),
        paid: false,
      }))
  }

  /** Gives the shards a moment to answer, so that rewards paid long ago are not first shown as pending. */
  async prime(): Promise<void> {
    await Promise.race([Promise.allSettled(this.#ask()), sleep(PRIME_MS, null, { ref: false })])
    this.poll()
  }

  /** Returns who was paid since the last call. It never waits, so a shard that is down holds nobody else up. */
  poll(): string[] {
    if (performance.now() >= this.#askAt) this.#ask()
    const news = this.#news.splice(0)
    if (news.length > 0) for (const reward of this.rewards) reward.paid ||= news.includes(reward.player)
    return news
  }

  #ask(): Promise<void>[] {
    const { shards, tasks, settings } = this.#parts
    this.#askAt = performance.now() + this.#waitMs
    this.#waitMs = Math.min(LONGEST_WAIT_MS, 2 * this.#waitMs)
    const owed = this.rewards.map(({ player }) => player).filter((player) => !this.#found.has(player))
    const answers: Promise<void>[] = []
    for (const [shard, players] of shards.group(owed, (player) => player)) {
      if (this.#asking.has(shard.index)) continue
      this.#asking.add(shard.index)
      const read = shard.read((db) =>
        db
          .selectFrom('lasthit_results')
          .select('player_id')
          .where('player_id', 'in', players)
          .where('battle_id', '=', this.#battleId)
          .$if(settings.spectatorDelayMs > 0, (query) => query.where('paid_at', '<=', horizon(this.#parts)))
          .execute(),
      )
      const learn = read.then((rows) => {
        for (const { player_id } of rows) {
          this.#found.add(player_id)
          this.#news.push(player_id)
        }
      })
      tasks.run(
        'reading rewards for spectators',
        learn.finally(() => this.#asking.delete(shard.index)),
      )
      answers.push(learn)
    }
    return answers
  }
}
