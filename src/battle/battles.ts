import type { Definition } from '../engine/definition.js'
import { finalFold } from '../engine/final-fold.js'
import type { Fold } from '../engine/fold.js'
import { faultOf, isParked, orPark, parkedError } from '../engine/parking.js'
import type { RuleBook } from '../engine/rule-book.js'
import { endsAs } from '../engine/verdict.js'
import { LasthitError } from '../protocol/errors.js'
import { waitUntil } from '../runtime/deadline.js'
import type { Shard } from '../store/mysql/shard.js'
import { readBattle, type StoredBattle } from './battle-rows.js'
import { anonymousVerdict } from './erasure/erased-players.js'
import type { ErasedSeat } from './erasure/erasure-news.js'
import { LiveBattle } from './live-battle.js'
import { foldFromCheckpoint } from './log/log-rows.js'
import type { BattleParts } from './parts.js'
import { isRunaway } from './runaways.js'
import { markParked } from './status-rows.js'

const POLL_MS = 50
/** How long a battle stays loaded with nobody in it. */
const LINGER_MS = 3000
/** The same, while it waits for a store or for the mutex. */
const STUCK_MS = 30_000
/** For this long after the end a client may still resend, and needs a node that can fold the log's answers. */
const RESENDS_MS = 10 * 60 * 1000

/** The battles that this node has loaded. */
export class Battles {
  readonly #parts: BattleParts
  readonly #loaded = new Map<string, { battle: LiveBattle; usedAt: number }>()
  readonly #loading = new Map<string, Promise<LiveBattle>>()
  /** Until a battle is marked as parked, loading it would run the rules that failed once more. */
  readonly #parking = new Map<string, Promise<unknown>>()
  readonly #timer = setInterval(() => this.#poll(), POLL_MS)
  #stopped: LasthitError | null = null

  constructor(parts: BattleParts) {
    this.#parts = parts
    for (const shard of parts.shards.all) shard.timeline.onReset(() => this.#unloadAllOf(shard))
  }

  get rules(): RuleBook {
    return this.#parts.rules
  }

  /** The battle stays loaded while it has clients, and for a few seconds after each call. */
  async open(id: string): Promise<LiveBattle> {
    const entry = this.#loaded.get(id)
    if (entry) {
      entry.usedAt = performance.now()
      return entry.battle
    }
    const loading = this.#loading.get(id) ?? this.#load(id).finally(() => this.#loading.delete(id))
    this.#loading.set(id, loading)
    return loading
  }

  /** A full node takes a newcomer only into a battle that is being played here, or to hear its outcome. */
  async openForPlayer(id: string, player: string): Promise<LiveBattle> {
    const battle = await this.open(id)
    const { fold } = battle
    if (!battle.hadClients && !fold.ended && !fold.hasJoined(player)) this.#parts.load.checkRoomForBattle()
    return battle
  }

  /** Stops a battle everywhere, because its rules failed here. */
  park(definition: Definition, error: LasthitError): void {
    const { shards, closer, runaways, tasks, log } = this.#parts
    const { id } = definition
    this.#unload(id, error)
    // With no cause it is another node's finding, and that node records it.
    if (error.cause === undefined) return
    log.error({ battle: id, err: error.cause }, 'battle parked')
    if (isRunaway(error)) runaways.giveUp(id)
    const marked = markParked(shards.of(id), definition, faultOf(error))
    this.#parking.set(
      id,
      Promise.allSettled([marked]).then(() => this.#parking.delete(id)),
    )
    const announced = marked.then((parked) => {
      if (parked) closer.announce(definition, { type: 'parked' })
    })
    tasks.run('parking', announced, { battle: id })
  }

  /** Leaves an erased player out of a battle that is loaded, or is being loaded from what was read before. */
  hide({ battle: id, player }: ErasedSeat): void {
    const battle = this.#loaded.get(id)?.battle
    if (!battle) {
      this.#loading.get(id)?.then(
        () => this.#loaded.has(id) && this.hide({ battle: id, player }),
        () => {},
      )
      return
    }
    const { fold } = battle
    if (fold.shown.erased.includes(player)) return
    fold.shown.erased = [...fold.shown.erased, player]
    // Views are made once for each position of the log, so a new one takes a new segment, or else a new load.
    if (fold.ended) this.#unload(id, new LasthitError('unavailable', 'The battle has changed. Join again.'))
    else this.#parts.tasks.run('a battle', battle.logTime(), { battle: id })
  }

  /** Waits for the last commands to reach their logs and for ended battles to close, then unloads everything. */
  async finish(withinMs: number): Promise<void> {
    await waitUntil(() => [...this.#loaded.values()].every(({ battle }) => battle.settled), withinMs)
    const why = new LasthitError('draining', 'This node is stopping.')
    this.#stopped = why
    clearInterval(this.#timer)
    for (const id of this.#loaded.keys()) this.#unload(id, why)
  }

  async #load(id: string): Promise<LiveBattle> {
    const shard = this.#parts.shards.of(id)
    await this.#parking.get(id)
    const stored = await readBattle(shard, id)
    await shard.use((db) => shard.timeline.checkAgain(db))
    const { definition } = stored
    const fold = await this.#fold(stored).catch((error) => {
      if (isParked(error)) this.park(definition, error)
      throw error
    })
    if (this.#stopped) throw this.#stopped
    const battle = new LiveBattle(this.#parts, fold, stored, (error) =>
      isParked(error) ? this.park(definition, error) : this.#unload(id, error),
    )
    this.#loaded.set(id, { battle, usedAt: performance.now() })
    this.#parts.metrics.battles.set(this.#loaded.size)
    return battle
  }

  async #fold(stored: StoredBattle): Promise<Fold> {
    const { definition, status, pruned, closedAgoMs } = stored
    const verdict = stored.verdict && anonymousVerdict(this.rules, stored, stored.verdict)
    if (verdict && (pruned || verdict.outcome.reason === 'void')) return finalFold(definition, verdict)
    if (!verdict && status === 'parked') throw parkedError()
    const { shards, rules, runaways } = this.#parts
    const load = async (): Promise<Fold> => {
      const fold = await foldFromCheckpoint(shards.of(definition.id), rules.pinnedBy(definition), definition)
      fold.shown.erased = stored.erased
      if (!verdict) return fold
      if (!endsAs(fold, verdict))
        throw parkedError(new Error('these rules do not end the battle where its outcome says'))
      // The outcome vouches for the public view only.
      orPark(() => fold.shown.privateViews())
      return fold
    }
    try {
      // A battle that has ended can't be parked, so nothing else would keep its rules from running away again.
      return await (verdict ? runaways.unlessGivenUp(definition.id, load) : load())
    } catch (error) {
      // Rules get retired, and nobody mends them for a battle that is over. Its players still get their outcome.
      const forRules = isParked(error) || (error as LasthitError).code === 'rules_unavailable'
      if (forRules && verdict && closedAgoMs > RESENDS_MS) return finalFold(definition, verdict)
      throw error
    }
  }

  #poll(): void {
    const now = performance.now()
    for (const [id, entry] of this.#loaded) {
      const { battle } = entry
      if (battle.hasClients) entry.usedAt = now
      if (now - entry.usedAt < (battle.settled ? LINGER_MS : STUCK_MS)) battle.poll(now)
      else this.#unload(id, new LasthitError('unavailable', 'The battle’s log can’t be written now.'))
    }
  }

  /** Their folds may hold what the shard has lost. */
  #unloadAllOf(shard: Shard): void {
    const why = new LasthitError('unavailable', 'The battle’s database is being recovered.')
    for (const id of this.#loaded.keys()) if (this.#parts.shards.of(id) === shard) this.#unload(id, why)
  }

  #unload(id: string, why: LasthitError): void {
    this.#loaded.get(id)?.battle.stop(why)
    this.#loaded.delete(id)
    this.#parts.metrics.battles.set(this.#loaded.size)
  }
}
