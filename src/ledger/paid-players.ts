import type { Tasks } from '../runtime/tasks.js'
import type { Shard } from '../store/mysql/shard.js'
import type { Shards } from '../store/mysql/shards.js'
import { readPaid } from './results.js'

/** Who has been paid by one battle, as far as this node has learnt. */
export class PaidPlayers {
  readonly known = new Set<string>()
  readonly #shards: Shards
  readonly #tasks: Tasks
  readonly #battleId: string
  readonly #onNews: (players: readonly string[]) => void
  readonly #asking = new Set<Shard>()

  constructor(
    { shards, tasks }: { shards: Shards; tasks: Tasks },
    battleId: string,
    onNews: (players: readonly string[]) => void,
  ) {
    this.#shards = shards
    this.#tasks = tasks
    this.#battleId = battleId
    this.#onNews = onNews
  }

  learn(players: readonly string[]): void {
    const news = players.filter((player) => !this.known.has(player))
    for (const player of news) this.known.add(player)
    if (news.length > 0) this.#onNews(news)
  }

  /** Asks the shards of those who are not known yet. One that is down holds up no other, and it never rejects. */
  async ask(players: readonly string[], paidBy?: number): Promise<void> {
    const owed = players.filter((player) => !this.known.has(player))
    const groups = [...this.#shards.group(owed, (player) => player)].filter(
      ([shard]) => !this.#asking.has(shard),
    )
    const answers = groups.map(([shard, some]) => {
      this.#asking.add(shard)
      const answer = readPaid(shard, this.#battleId, some, paidBy)
        .then((paid) => this.learn(paid))
        .finally(() => this.#asking.delete(shard))
      this.#tasks.run('reading who is paid', answer, { battle: this.#battleId })
      return answer
    })
    await Promise.allSettled(answers)
  }
}
