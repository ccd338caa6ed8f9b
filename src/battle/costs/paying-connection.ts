import { setTimeout as sleep } from 'node:timers/promises'
import type { Fold } from '../../engine/fold.js'
import type { Command, Payment } from '../../engine/log-format.js'
import { isParked } from '../../engine/parking.js'
import { typeOfAction } from '../../engine/prices.js'
import { HoldRefused, type HoldRequest, type TakenHold } from '../../ledger/holds/take.js'
import { isStoreFault } from '../../protocol/errors.js'
import type { Client } from '../connections/connections.js'
import { needsOf } from '../job-kinds.js'
import type { BattleParts } from '../parts.js'
import type { HoldAnswers } from './hold-answers.js'

const AFTER_OUTAGE_MS = 250
const MAX_MESSAGE_CHARS = 300

export type PlayerCommand = Extract<Command, readonly ['join' | 'act', ...unknown[]]>
type Charge = Pick<HoldRequest, 'purpose' | 'reason' | 'items' | 'seatLimit'>

export interface PayingBattle {
  readonly fold: Fold
  readonly holdAnswers: HoldAnswers
  submit(command: Command): void
  read<T>(use: () => T): Promise<T>
}

/** One connection's way into the log of a battle that has costs. Its commands keep their order while one is paid for. */
export class PayingConnection {
  readonly #parts: BattleParts
  readonly #battle: PayingBattle
  readonly #client: Client
  /** The first is being paid for. */
  readonly #waiting: PlayerCommand[] = []
  /** Of the last action that is in the log or on its way. Only the next can count, so only that is charged. */
  #lastSeq = 0
  #closed = false

  constructor(parts: BattleParts, battle: PayingBattle, client: Client) {
    this.#parts = parts
    this.#battle = battle
    this.#client = client
  }

  submit(command: PlayerCommand): void {
    const isFree = command[0] === 'act' && !this.#battle.fold.prices?.mayCharge(command[4])
    if (isFree && this.#waiting.length === 0) {
      this.#countIfNext(command[3])
      this.#battle.submit(command)
    } else if (this.#waiting.push(command) === 1) {
      const about = { battle: this.#battle.fold.definition.id, player: this.#client.player }
      this.#parts.tasks.run('taking a cost', this.#drain(), about)
    }
  }

  resumeAfter(lastSeq: number): void {
    this.#lastSeq = lastSeq
  }

  close(): void {
    this.#closed = true
  }

  async #drain(): Promise<void> {
    try {
      for (let next = this.#waiting[0]; next && !this.#closed; next = this.#waiting[0]) {
        const charge = await this.#chargeFor(next)
        this.#pass(next, charge && (await this.#pay(charge)))
        this.#waiting.shift()
      }
    } catch (error) {
      // The battle has then closed the connection itself.
      if (isParked(error)) return
      this.#client.drop('internal', 'The cost could not be taken. Try again.')
      throw error
    }
  }

  async #chargeFor(command: PlayerCommand): Promise<Charge | undefined> {
    const { fold } = this.#battle
    if (command[0] === 'join') {
      if (!(await this.#battle.read(() => fold.owesEntry(command[1])))) return undefined
      const { seatLimit } = fold.definition
      return { purpose: 'join', reason: 'join', items: fold.prices?.join ?? [], seatLimit }
    }
    const items = this.#countIfNext(command[3]) ? fold.priceOf(command[4]) : []
    return items.length > 0 ? { purpose: 'action', reason: typeOfAction(command[4]), items } : undefined
  }

  #countIfNext(seq: number): boolean {
    if (seq !== this.#lastSeq + 1) return false
    this.#lastSeq = seq
    return true
  }

  /** It waits out an outage of the player's shard, unless the battle or the connection ends first. */
  async #pay(charge: Charge): Promise<TakenHold | HoldRefused | undefined> {
    const { holds, tasks } = this.#parts
    const { fold } = this.#battle
    const about = { player: this.#client.player, battle: fold.definition.id }
    while (!this.#closed && !fold.ended) {
      try {
        return await holds.take({ ...charge, ...about, needs: needsOf(fold.definition) })
      } catch (error) {
        if (error instanceof HoldRefused) return error
        if (!isStoreFault(error)) throw error
        tasks.report('taking a cost', error, about)
        await sleep(AFTER_OUTAGE_MS)
      }
    }
    return undefined
  }

  #pass(command: PlayerCommand, paid: TakenHold | HoldRefused | undefined): void {
    const battle = this.#battle
    const naming = (payment: Payment): Command => [...command, payment] as unknown as Command
    if (paid && !(paid instanceof HoldRefused)) {
      const isUsed = this.#closed
        ? Promise.resolve(false)
        : battle.holdAnswers.ask(naming(paid.hold), paid.hold)
      void this.#parts.holds.follow(paid, isUsed)
    } else if (!this.#closed) {
      const unpaid = paid && { code: paid.code, message: paid.message.slice(0, MAX_MESSAGE_CHARS) }
      battle.submit(unpaid ? naming(unpaid) : command)
    }
  }
}
