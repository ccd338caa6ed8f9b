import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../../engine/verdict.js'
import { PaidPlayers } from '../../ledger/paid-players.js'
import { readReversedGrants } from '../../ledger/reversed-grants.js'
import type { FeedMessage, ShownReward } from '../../protocol/feed.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type FeedParts, horizon } from './parts.js'

const PRIME_MS = 500
const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 2000

/** The rewards of an ended battle, which of them the ledger has, and which it has taken back. */
export class Payments {
  readonly rewards: ShownReward[]
  readonly #parts: FeedParts
  readonly #battleId: string
  readonly #paid: PaidPlayers
  readonly #news: string[] = []
  readonly #askingForReversals = new Set<Shard>()
  #newlyReversed = false
  #waitMs = FIRST_WAIT_MS
  #askAt = 0

  constructor(parts: FeedParts, battleId: string, { awards }: Verdict) {
    this.#parts = parts
    this.#battleId = battleId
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

  /** What has changed since the last call. It never waits, so a shard that is down holds nobody else up. */
  poll(): FeedMessage[] {
    if (performance.now() >= this.#askAt) void this.#ask()
    const players = this.#news.splice(0)
    if (players.length > 0) for (const reward of this.rewards) reward.paid ||= players.includes(reward.player)
    const messages: FeedMessage[] = players.length > 0 ? [{ type: 'paid', players }] : []
    if (this.#newlyReversed) messages.push({ type: 'rewards', rewards: this.rewards })
    this.#newlyReversed = false
    return messages
  }

  async #ask(): Promise<void> {
    const { shards, settings } = this.#parts
    this.#askAt = performance.now() + this.#waitMs
    this.#waitMs = Math.min(LONGEST_WAIT_MS, 2 * this.#waitMs)
    const by = settings.spectatorDelayMs > 0 ? horizon(this.#parts) : undefined
    const players = this.rewards.map(({ player }) => player)
    const groups = [...shards.group(players, (player) => player)]
    await Promise.all([
      this.#paid.ask(players, by),
      ...groups.map(([shard, some]) => this.#askForReversals(shard, some, by)),
    ])
  }

  async #askForReversals(shard: Shard, players: readonly string[], by?: number): Promise<void> {
    if (this.#askingForReversals.has(shard)) return
    this.#askingForReversals.add(shard)
    try {
      for (const { player, index } of await readReversedGrants(shard, this.#battleId, players, by)) {
        const item = this.rewards.find((reward) => reward.player === player)?.items[index]
        if (!item || item.reversed) continue
        item.reversed = true
        this.#newlyReversed = true
      }
    } catch (error) {
      this.#parts.tasks.report('reading reversals', error, { battle: this.#battleId })
    } finally {
      this.#askingForReversals.delete(shard)
    }
  }
}
