import { LasthitError } from '../../protocol/errors.js'
import { battleKeys } from '../../redis/keys.js'
import type { Fold } from '../fold/fold.js'
import type { Command, Entrant, Order } from '../fold/log-format.js'
import type { Effects, Reply } from '../fold/replies.js'
import { BATTLE_OVER } from '../fold/table.js'
import type { Verdict } from '../fold/verdict.js'
import { decodeNews, type News } from '../news.js'
import { isParked, parkedError } from '../parking.js'
import type { BattleParts } from '../parts.js'
import { Bookmarks } from './bookmarks.js'
import { Finale } from './finale.js'
import { Pump } from './pump.js'
import { Replica } from './replica.js'
import { type Client, Room } from './room.js'

/** Clients are told that the battle waits once a command has gone unanswered for this long. */
const WAITING_MS = 1000

/** A battle that this node has loaded. Any number of nodes may have it loaded, and none owns it. */
export class LiveBattle {
  readonly fold: Fold
  readonly finale: Finale
  readonly bookmarks: Bookmarks
  readonly #parts: BattleParts
  readonly #replica: Replica
  readonly #pump: Pump
  readonly #room: Room
  readonly #stopListening: () => void
  readonly #onParked: (error: LasthitError) => void
  readonly #joins = new Map<number, Command>()
  readonly #orders = new Map<number, (refusal: string | null) => void>()
  #stopped: LasthitError | null = null

  constructor(
    parts: BattleParts,
    fold: Fold,
    verdict: Verdict | null,
    onParked: (error: LasthitError) => void,
  ) {
    this.fold = fold
    this.#parts = parts
    this.#onParked = onParked
    const shard = parts.shards.of(fold.definition.id)
    this.bookmarks = new Bookmarks(shard, fold, (work) => this.#background(work))
    this.#replica = new Replica(shard, fold, (effects) => this.#onFolded(effects))
    this.#pump = new Pump(parts, this.#replica, this.bookmarks, this.#fail)
    this.#room = new Room(fold, this.#fail)
    this.finale = new Finale(parts, fold, () => this.#conclude())
    if (verdict) this.finale.learnVerdict(verdict)
    this.#stopListening = parts.bus.listen(battleKeys(fold.definition).channel, (text) =>
      this.#guard(() => this.#onNews(decodeNews(text))),
    )
  }

  get hasClients(): boolean {
    return this.#room.size > 0
  }

  /** Whether this node has nothing left to write for the battle: no command, and no outcome. */
  get settled(): boolean {
    return this.fold.ended ? this.finale.verdict !== null : this.#pump.outbox.waitingSince === null
  }

  /** Returns the link under which the client acts and leaves. */
  join(client: Client, entrant: Entrant): number {
    if (this.#stopped) throw this.#stopped
    // Checked here as well as in the fold, so that a crowd at a full battle does not swell its log.
    const barred = this.fold.ended ? undefined : this.fold.bar(client.player)
    if (barred) throw new LasthitError(barred.code, barred.message ?? barred.code)
    const link = this.#parts.nextSerial()
    const command: Command = ['join', client.player, link, entrant]
    this.#room.enter(link, client)
    this.#joins.set(link, command)
    this.finale.hurry()
    this.#parts.sightings.note(this.fold, client.player, 'join')
    // Later, because an ended battle answers at once, and the caller does not have the link yet.
    queueMicrotask(() => this.#joins.has(link) && this.submit(command))
    return link
  }

  leave(player: string, link: number): void {
    const join = this.#joins.get(link)
    this.#joins.delete(link)
    if (!this.#room.exit(link) || this.fold.ended) return
    // So that reconnecting all through an outage queues nothing up.
    if (!join || !this.#pump.outbox.withdraw(join)) this.submit(['leave', player, link])
  }

  submit(command: Command): void {
    if (this.#stopped) return
    if (!this.fold.ended) this.#pump.submit(command)
    else this.#guard(() => this.#answerAfterEnd([command]))
  }

  /** Resolves, once the log has the order, with the code that it was refused with or null. */
  order(id: string, order: Order): Promise<string | null> {
    if (this.#stopped) return Promise.resolve(this.#stopped.code)
    const link = this.#parts.nextSerial()
    return new Promise((resolve) => {
      this.#orders.set(link, resolve)
      this.submit(['order', id, link, order])
    })
  }

  /** Resolves once the fold has all that any node acknowledged before the call. */
  catchUp(): Promise<void> {
    return this.#replica.catchUp().catch((error) => {
      if (isParked(error)) this.#fail(error)
      throw error
    })
  }

  /** Does whatever time has made due. The node calls it every few tens of milliseconds. */
  poll(now: number): void {
    this.#pump.poll(now, this.hasClients)
    this.#room.setWaiting(now - (this.#pump.outbox.waitingSince ?? now) > WAITING_MS)
    if (this.#replica.isStale(now)) this.#background(this.#replica.catchUp())
    if (this.fold.ended) this.#background(this.finale.poll(now, () => this.#room.players))
    this.bookmarks.poll(now, this.finale.verdict !== null)
  }

  stop(why: LasthitError): void {
    this.#stopped = why
    this.#stopListening()
    this.#pump.stop()
    this.#room.dropAll(why.code, why.message)
    for (const resolve of this.#orders.values()) resolve(why.code)
  }

  #onNews(news: News): void {
    if (news.type === 'segment') this.#replica.accept(news.position, news.body)
    else if (news.type === 'closed') this.finale.learnVerdict(news.verdict)
    else if (news.type === 'paid') this.finale.learnPaid(news.players)
    else this.#fail(parkedError())
  }

  #onFolded({ replies, faults }: Effects): void {
    if (this.#stopped) return
    const { log, metrics } = this.#parts
    if (faults[0]) {
      const { player, error } = faults[0]
      metrics.ruleFaults.inc(faults.length)
      log.error(
        { battle: this.fold.definition.id, player, err: error, count: faults.length },
        'the rules threw',
      )
    }
    this.#route(replies)
    this.#pump.onFolded()
    if (!this.fold.ended) {
      this.#room.flushSoon()
      return
    }
    this.#room.awaitOutcome()
    this.#answerAfterEnd(this.#pump.outbox.takeAll())
    this.#conclude()
    this.#background(this.finale.poll(performance.now(), () => []))
  }

  #answerAfterEnd(commands: readonly Command[]): void {
    const { node, sightings } = this.#parts
    for (const command of commands) {
      const replies = this.fold.answerAfterEnd(node, command)
      if (replies[0]?.type === 'ack' && replies[0].answer === BATTLE_OVER)
        sightings.note(this.fold, command[1], 'late')
      this.#route(replies)
    }
    this.#room.flush()
  }

  #route(replies: readonly Reply[]): void {
    for (const reply of replies) {
      if (reply.node !== this.#parts.node) continue
      if (reply.type === 'obeyed') {
        this.#orders.get(reply.link)?.(reply.refusal)
        this.#orders.delete(reply.link)
        continue
      }
      if (reply.type !== 'ack') this.#joins.delete(reply.link)
      this.#room.take(reply)
    }
  }

  /** The outcome can be announced before the last segment arrives, and clients hear their acks first. */
  #conclude(): void {
    const { verdict, paid } = this.finale
    if (!verdict) return
    if (this.fold.ended) this.#room.conclude(verdict, paid)
    else this.#replica.expect(verdict.end.position)
  }

  #background(work: Promise<void>): void {
    this.#parts.tasks.run('a battle', work.catch(this.#fail))
  }

  #guard(run: () => void): void {
    try {
      run()
    } catch (error) {
      this.#fail(error)
    }
  }

  readonly #fail = (error: unknown): void => {
    if (this.#stopped) return
    if (isParked(error)) this.#onParked(error)
    else this.#parts.tasks.report('a battle', error, { battle: this.fold.definition.id })
  }
}
