import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../../engine/verdict.js'
import type { StudioBooks } from '../../ledger/grant-hook.js'
import { type HoldId, jobOf } from '../../ledger/holds/hold.js'
import { giveUpSeat, type Settlement, settleHolds } from '../../ledger/holds/settle.js'
import {
  HoldRefused,
  type HoldRequest,
  readUndecided,
  type TakenHold,
  takeHold,
} from '../../ledger/holds/take.js'
import { PlayerQueues } from '../../ledger/player-queues.js'
import { LasthitError } from '../../protocol/errors.js'
import { JobFailure } from '../../store/jobs/job.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shards } from '../../store/mysql/shards.js'

const MAX_TRIES = 5
/** Twice what it takes another node to see to the hold of a dead one. */
const UNDECIDED_MS = 10_000
const MAX_LOOK_AGAIN_MS = 250

export interface HoldParts extends StudioBooks {
  readonly shards: Shards
  readonly queue: JobQueue
  /** Whether a battle has ended or has kicked the player. */
  readonly isOverFor: (player: string, battle: string) => Promise<boolean>
}

export function refundReasonOf({ outcome }: Verdict): string {
  return ['cancelled', 'void'].includes(outcome.reason) ? outcome.reason : 'unused'
}

/** Takes costs and seats from players, and returns those that their battles do not use. */
export class Holds {
  readonly #parts: HoldParts
  readonly #queues = new PlayerQueues()

  constructor(parts: HoldParts) {
    this.#parts = parts
  }

  /**
   * Throws `HoldRefused` only once nothing is on its way back to the player, so that a resend is not refused for
   * what its first try holds. Pass the result to `follow`.
   */
  async take(request: HoldRequest): Promise<TakenHold> {
    const shard = this.#parts.shards.of(request.player)
    for (let tries = 1; ; tries++) {
      try {
        return await this.#queues.run(request.player, () => takeHold(shard, request, this.#parts))
      } catch (error) {
        // A duplicate is a number that was drawn before.
        const mayPass =
          tries < MAX_TRIES &&
          (error instanceof HoldRefused ? await this.#makeRoom(request, error) : isDuplicate(error))
        if (!mayPass) throw error
      }
    }
  }

  /** Returns the hold unless its battle used it. It never rejects: after any failure the hold's job takes over. */
  async follow(hold: TakenHold, isUsed: Promise<boolean>): Promise<void> {
    const work = isUsed.then(
      (used) => (used ? undefined : this.giveBack(hold)),
      (error) => Promise.reject(new JobFailure((error as Error).message)),
    )
    this.#parts.queue.finishClaimed(hold.job, work)
    await Promise.allSettled([work])
  }

  /** For a hold that its battle can never use. */
  giveBack({ player, battle, hold }: HoldId): Promise<undefined> {
    return this.#settle({ player, battle, only: hold, used: [], reason: 'unused' })
  }

  /** Settles all of a player's holds in a battle that has its outcome. */
  settleBy(verdict: Verdict, player: string, battle: string): Promise<undefined> {
    const used = verdict.usedHolds?.find(([holder]) => holder === player)?.[1] ?? []
    return this.#settle({ player, battle, used, reason: refundReasonOf(verdict) })
  }

  async #settle(settlement: Settlement): Promise<undefined> {
    const { shards, onGrant } = this.#parts
    const { player } = settlement
    await this.#queues.run(player, () => settleHolds(shards.of(player), settlement, onGrant))
  }

  /** False if the refusal stands. */
  async #makeRoom(request: HoldRequest, { undecided, seatedIn }: HoldRefused): Promise<boolean> {
    if (undecided.length > 0) return this.#untilDecided(request, undecided).then(() => true)
    const { shards, isOverFor } = this.#parts
    const { player } = request
    for (const battle of seatedIn) {
      if (await isOverFor(player, battle))
        return giveUpSeat(shards.of(player), player, battle).then(() => true)
    }
    return false
  }

  async #untilDecided(request: HoldRequest, holds: readonly HoldId[]): Promise<void> {
    const shard = this.#parts.shards.of(request.player)
    const awaited = new Set(holds.map((hold) => jobOf(hold).key))
    const deadline = performance.now() + UNDECIDED_MS
    for (let waitMs = 10; performance.now() < deadline; waitMs = Math.min(2 * waitMs, MAX_LOOK_AGAIN_MS)) {
      await sleep(waitMs)
      const left = await shard.use((db) => readUndecided(db, request))
      if (!left.some((hold) => awaited.has(jobOf(hold).key))) return
    }
    throw new LasthitError('unavailable', `An earlier payment of ${request.player} is still undecided.`)
  }
}
