import type { Fold } from '../../engine/fold.js'
import { orPark } from '../../engine/parking.js'
import { summarize } from '../../engine/summary.js'
import type { Verdict } from '../../engine/verdict.js'
import { PaidPlayers } from '../../ledger/paid-players.js'
import type { BattleParts } from '../parts.js'

const CLOSE_AGAIN_MS = 200
const MAX_CLOSE_AGAIN_MS = 10_000
const ASK_AGAIN_MS = 1000

/**
 * What a node knows of a battle's outcome and of who is paid. Announcements bring both at once; this asks the
 * stores, for when one is lost or the closer dies.
 */
export class OutcomeWatcher {
  verdict: Verdict | null = null
  readonly paid: PaidPlayers
  readonly #parts: BattleParts
  readonly #fold: Fold
  readonly #onChange: () => void
  #busy = false
  #nextAt = 0
  #closeAgainMs = CLOSE_AGAIN_MS

  constructor(parts: BattleParts, fold: Fold, onChange: () => void) {
    this.#parts = parts
    this.#fold = fold
    this.#onChange = onChange
    this.paid = new PaidPlayers(parts, fold.definition.id, onChange)
  }

  learnVerdict(verdict: Verdict): void {
    if (this.verdict) return
    this.verdict = verdict
    this.#onChange()
  }

  /** Has the next poll ask at once, as when a player joins late. */
  hurry(): void {
    if (this.verdict) this.#nextAt = 0
  }

  /** `interested` gives the players whose grants someone here waits for. */
  async poll(now: number, interested: () => Iterable<string>): Promise<void> {
    if (this.#busy || now < this.#nextAt) return
    this.#busy = true
    try {
      if (this.verdict) this.#askWhoIsPaid(this.verdict, new Set(interested()))
      else await this.#close()
    } finally {
      this.#busy = false
      this.#nextAt = performance.now() + (this.verdict ? ASK_AGAIN_MS : this.#closeAgainMs)
    }
  }

  async #close(): Promise<void> {
    const fold = this.#fold
    const judge = (): Verdict => {
      // A large verdict is costly to make, so a shard that keeps refusing it is asked less and less often.
      this.#closeAgainMs = Math.min(2 * this.#closeAgainMs, MAX_CLOSE_AGAIN_MS)
      return orPark(() => fold.verdict())
    }
    const verdict = await this.#parts.closer.attempt(
      fold.definition,
      judge,
      orPark(() => summarize(fold)),
    )
    if (verdict) this.learnVerdict(verdict)
  }

  #askWhoIsPaid({ awards }: Verdict, interested: Set<string>): void {
    const owed = awards.filter(({ player, grants }) => grants.length > 0 && interested.has(player))
    void this.paid.ask(owed.map((award) => award.player))
  }
}
