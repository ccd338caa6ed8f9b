import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { sharedRuns } from '../../runtime/shared-runs.js'
import { run } from '../mysql/plain-sql.js'
import type { Shard } from '../mysql/shard.js'
import type { Db } from '../mysql/tables.js'
import {
  type BeatUpdate,
  beatUpdate,
  lossIn,
  markBehind,
  namespaceOf,
  type Pulse,
  readPlace,
  readPulse,
  seenRaisedTo,
} from './pulse-row.js'
import type { Witnesses } from './witnesses.js'

/** No dump loads this quickly, so what the same server held so lately it still holds. */
export const TRUST_MS = 100
const RECOVERED_YET_MS = 500

/**
 * Follows one shard through restarts, failovers and restores. The shard counts beats, and one that shows fewer than
 * a witness remembers has lost commits. It is then closed until `lasthit recover` has run.
 */
export class Timeline {
  /**
   * Part of every Redis key and channel for what this shard holds, and known once it has answered. A copy of the
   * database has another. So has the shard after a restart or a failover, which is as harmless as a wipe of Redis.
   */
  namespace = ''
  /** What every use of the shard fails with, while it is closed. */
  refusal: LasthitError | null = null
  /** By `performance.now()`: when the namespace last changed, and when what was read before stopped being true. */
  movedAt = Number.NEGATIVE_INFINITY
  resetAt = Number.NEGATIVE_INFINITY
  readonly #shard: Shard
  readonly #witnesses: Witnesses
  readonly #listeners: (() => void)[] = []
  /** Undefined until the first check, and so for good on a shard that goes unchecked. */
  #pulse: Pulse | undefined
  #place = ''
  /** The namespace about which the witnesses were last asked. */
  #asked = ''
  #checkedAt = Number.NEGATIVE_INFINITY
  #ownBeat = { beat: 0, namespace: '' }
  /** What the next pulse carries. It lags, so that dumps of all shards which begin together agree with each other. */
  #toCarry: readonly number[]

  constructor(shard: Shard, witnesses: Witnesses) {
    this.#shard = shard
    this.#witnesses = witnesses
    this.#toCarry = witnesses.highest
  }

  /** Called when the shard is closed, and when it has been recovered. */
  onReset(listener: () => void): void {
    this.#listeners.push(listener)
  }

  /** For a caller that may not have used the shard yet. */
  async knownNamespace(): Promise<string> {
    if (!this.namespace) await this.#shard.ping()
    return this.namespace
  }

  /** Lets a use of a closed shard through only now and then, to look whether it still is. */
  refuseIfClosed(): void {
    if (!this.refusal) return
    if (performance.now() - this.#checkedAt < RECOVERED_YET_MS) throw this.refusal
    this.#checkedAt = performance.now()
  }

  /** Throws if the shard is behind. Each new connection runs it, as it may lead to another server. */
  async check(db: Db): Promise<void> {
    await this.#compare(db, await readPlace(db))
  }

  /** The same before work that matters, since a dump can be loaded under connections that stay open. */
  async checkAgain(db: Db): Promise<void> {
    if (performance.now() - this.#checkedAt > TRUST_MS) await this.blockDumps(db)
  }

  /**
   * The same at the start of a transaction. The server drops no table that an open transaction has read, so no dump
   * begins to load until this one ends, and the transaction can't be half undone by it.
   */
  async blockDumps(db: Db): Promise<void> {
    if (this.#pulse) await this.#compare(db, this.#place)
  }

  async begin(db: Db): Promise<void> {
    await run(db, 'BEGIN')
    // The commit keeps the mark that closes the shard.
    await this.blockDumps(db).catch((error) => run(db, 'COMMIT').then(() => Promise.reject(error)))
  }

  /** Counts a beat within a node's own update of the pulse. False means that nothing was written. */
  async beatWithin(db: Db, update: BeatUpdate): Promise<boolean> {
    const beats = this.#toCarry
    this.#toCarry = this.#witnesses.highest
    return this.#beat(db, update, beats)
  }

  /** Counts a beat, so that the loss of anything committed before the call will be noticed. Callers share beats. */
  readonly secure = sharedRuns(() => this.#shard.use((db) => this.secureOn(db)))

  async secureOn(db: Db, beats: readonly number[] = this.#witnesses.highest): Promise<void> {
    const update = beatUpdate(db)
    if (await this.#beat(db, update, beats)) return
    await this.check(db)
    await db
      .updateTable('lasthit_0_pulse')
      .set({ former_beat: sql`beat`, former_namespace: sql`namespace`, namespace: this.namespace })
      .where('namespace', '!=', this.namespace)
      .where('behind', 'is', null)
      .execute()
    if (!(await this.#beat(db, update, beats))) throw this.#unavailable('is being replaced')
  }

  /** Closes the shard for a loss that the caller has found. */
  close(db: Db, why: string): Promise<never> {
    return this.#close(db, this.#pulse?.name ?? '', why)
  }

  async #beat(db: Db, update: BeatUpdate, beats: readonly number[]): Promise<boolean> {
    const { namespace } = this
    const { index } = this.#shard
    const known = this.#witnesses.highestOf(index)
    const { insertId } = await db.executeQuery(
      update
        // The function hands the new value back in the statement's reply.
        .set({ beat: sql`LAST_INSERT_ID(beat + 1)`, seen: seenRaisedTo(beats), earlier_beat: known })
        .where((eb) => eb.and({ name: this.#pulse?.name ?? '', namespace }))
        .where('behind', 'is', null)
        .where('beat', '>=', known),
    )
    if (insertId === undefined) return false
    const beat = Number(insertId)
    if (beat > this.#ownBeat.beat) this.#ownBeat = { beat, namespace }
    this.#witnesses.remember(index, namespace, beat)
    return true
  }

  async #compare(db: Db, place: string): Promise<void> {
    const { index } = this.#shard
    // Taken first: a beat that is made while the row is read proves nothing about it.
    const [known, own] = [this.#witnesses.highestOf(index), this.#ownBeat]
    const startedAt = performance.now()
    const pulse = await readPulse(db)
    if (!pulse) throw this.#unavailable('is being restored')
    const namespace = namespaceOf(pulse, place)
    if (namespace !== this.#asked) {
      await this.#witnesses.ask(index, namespace)
      this.#asked = namespace
      return this.#compare(db, place)
    }
    if (this.resetAt > startedAt) return this.#compare(db, place)
    this.#witnesses.learnFrom(pulse)
    this.#checkedAt = performance.now()
    // Nodes that knew of less may have counted on since a failover, and so covered the loss up.
    const inherited = pulse.namespace === own.namespace ? pulse.beat : pulse.former_beat
    const loss = lossIn(pulse, known) ?? lossIn({ ...pulse, beat: inherited }, own.beat)
    if (loss !== null) return this.#close(db, pulse.name, loss)

    const recovered = this.refusal !== null || pulse.recovered_at !== (this.#pulse ?? pulse).recovered_at
    if (namespace !== this.namespace) this.movedAt = performance.now()
    this.namespace = namespace
    this.#place = place
    this.#pulse = pulse
    if (recovered) this.#reset(null)
  }

  async #close(db: Db, name: string, why: string): Promise<never> {
    const refusal = this.refusal ?? this.#unavailable(`went back in time: ${why}. Run \`lasthit recover\`.`)
    // It fails on a replica that is still read-only, which may yet catch up.
    await markBehind(db, name, why).catch(() => {})
    if (!this.refusal) this.#reset(refusal)
    throw refusal
  }

  #reset(refusal: LasthitError | null): void {
    this.refusal = refusal
    this.resetAt = performance.now()
    for (const listener of this.#listeners) listener()
  }

  #unavailable(why: string): LasthitError {
    return new LasthitError('unavailable', `${this.#shard.name} ${why}`)
  }
}
