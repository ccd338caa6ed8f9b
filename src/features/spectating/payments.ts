import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../../engine/verdict.js'
import { PaidPlayers } from '../../ledger/paid-players.js'
import type { ShownReward } from '../../protocol/feed.js'
import { type FeedParts, horizon } from './parts.js'

const PRIME_MS = 500
const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 2000

/** The rewards of an ended battle, and which of them the ledger has. */
export class Payments {
  readonly rewards: ShownReward[]
  readonly #parts: FeedParts
  readonly #paid: PaidPlayers
  readonly #news: string[] = []
  #waitMs = FIRST_WAIT_MS
  #askAt = 0

  constructor(parts: FeedParts, battleId: string, { awards }: Verdict) {
    this.#parts = parts
    this.#paid = new PaidPlayers(parts, battleId, (players) => this.#news.push(...players))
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
    await Promise.race([this.#ask(), sleep(PRIME_MS, null, { ref: false })])
    this.poll()
  }

  /** Returns who was paid since the last call. It never waits, so a shard that is down holds nobody else up. */
  poll(): string[] {
    if (performance.now() >= this.#askAt) void this.#ask()
    const news = this.#news.splice(0)
    if (news.length > 0) for (const reward of this.rewards) reward.paid ||= news.includes(reward.player)
    return news
  }

  #ask(): Promise<void> {
    this.#askAt = performance.now() + this.#waitMs
    this.#waitMs = Math.min(LONGEST_WAIT_MS, 2 * this.#waitMs)
    const paidBy = this.#parts.settings.spectatorDelayMs > 0 ? horizon(this.#parts) : undefined
    return this.#paid.ask(
      this.rewards.map(({ player }) => player),
      paidBy,
    )
  }
}
