import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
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
/** For each shard and battle. It leaves most of a shard's transactions to the payout and to new costs. */
const PLAYERS_AT_ONCE = 2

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
      // The ack goes out in this turn, and should not wait for the job's row to be deleted.
      (used) => (used ? nextTurn(undefined) : this.giveBack(hold)),
      (error) => Promise.reject(new JobFailure((error as Error).message)),
    )
    this.#parts.queue.finishClaimed(hold.job, work)
    await Promise.allSettled([work])
  }

  /** For a hold that its battle can never use. Its job goes with the refund, so a shard that loses one has the other. */
  async giveBack({ player, battle, hold }: HoldId): Promise<undefined> {
    await this.#secureDecision(battle)
    await this.#settle({ player, battle, only: hold, used: [], reason: 'unused' })
  }

  /** Settles all of these players' holds in a battle that has its outcome. One who fails holds up no other. */
  async settleBy(verdict: Verdict, players: Iterable<string>, battle: string): Promise<undefined> {
    const usedBy = new Map(verdict.usedHolds)
    const reason = refundReasonOf(verdict)
    await this.#secureDecision(battle)
    await allOrFirstFailure(
      [...this.#parts.shards.group(players, (player) => player)].map(async ([shard, holders]) => {
        const limit = pLimit(PLAYERS_AT_ONCE)
        const settle = (player: string): Promise<void> =>
          this.#settle({ player, battle, used: usedBy.get(player) ?? [], reason })
        await allOrFirstFailure(holders.map((player) => limit(settle, player)))
        // If a refund were lost unnoticed, nothing would make it again once the battle's job is gone.
        await shard.timeline.secure()
      }),
    )
  }

  /** If the battle's shard lost its decision unnoticed, the battle could go on and use a hold that has been returned. */
  #secureDecision(battle: string): Promise<void> {
    return this.#parts.shards.of(battle).timeline.secure()
  }

  async #settle(settlement: Settlement): Promise<void> {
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

async function allOrFirstFailure(work: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work)
  await Promise.all(work)
}
