import { LasthitError } from '../../protocol/errors.js'
import { battleKeys } from '../../redis/keys.js'
import type { Refusal } from '../../rules/rules.js'
import type { Fold } from '../fold/fold.js'
import { type Command, type Entrant, isUnknownFormat, type Order } from '../fold/log-format.js'
import type { Effects, Reply } from '../fold/replies.js'
import { BATTLE_OVER } from '../fold/table.js'
import { endsAs, type Verdict } from '../fold/verdict.js'
import { decodeNews, type News } from '../news.js'
import { isParked, parkedError } from '../parking.js'
import type { BattleParts } from '../parts.js'
import { Bookmarks } from './bookmarks.js'
import { Finale } from './finale.js'
import { LogAppender } from './log-appender.js'
import { LogFollower } from './log-follower.js'
import { type Client, Room } from './room.js'

/** Clients are told that the battle waits once a command has gone unanswered for this long. */
const WAITING_MS = 1000

/** A battle that this node has loaded. Any number of nodes may have it loaded, and none owns it. */
export class LiveBattle {
  readonly fold: Fold
  readonly finale: Finale
  readonly bookmarks: Bookmarks
  readonly #parts: BattleParts
  readonly #follower: LogFollower
  readonly #appender: LogAppender
  readonly #room: Room
  readonly #stopListening: () => void
  readonly #onUnusable: (error: LasthitError) => void
  readonly #joins = new Map<number, Command>()
  readonly #orders = new Map<number, (refusal: string | null) => void>()
  #stopped: LasthitError | null = null

  constructor(
    parts: BattleParts,
    fold: Fold,
    verdict: Verdict | null,
    onUnusable: (error: LasthitError) => void,
  ) {
    this.fold = fold
    this.#parts = parts
    this.#onUnusable = onUnusable
    const shard = parts.shards.of(fold.definition.id)
    this.#follower = new LogFollower(shard, fold, parts.runner)
    this.bookmarks = new Bookmarks(shard, this.#follower, (work) => this.#background(work))
    this.#appender = new LogAppender(parts, this.#follower, this.#fail)
    this.#room = new Room(this.#follower, this.#fail)
    this.#follower.onSegment((effects) => this.#onFolded(effects))
    this.finale = new Finale(parts, fold, () => this.#conclude())
    this.#stopListening = parts.bus.listen(battleKeys(fold.definition).channel, (text) =>
      this.#guard(() => this.#onNews(decodeNews(text))),
    )
    if (verdict) this.finale.learnVerdict(verdict)
  }

  get hasClients(): boolean {
    return this.#room.size > 0
  }

  /** Whether this node has nothing left to write for the battle: no command, and no outcome. */
  get settled(): boolean {
    return this.fold.ended ? this.finale.verdict !== null : this.#appender.outbox.waitingSince === null
  }

  /** Throws for a player who can't come in. The fold checks too, but a crowd at a full battle must not swell its log. */
  async checkAdmission(player: string): Promise<void> {
    const bar = (): Refusal | undefined => (this.fold.ended ? undefined : this.fold.bar(player))
    const barred = bar() && (await this.read(bar))
    if (barred) throw new LasthitError(barred.code, barred.message ?? barred.code)
  }

  /** Returns the link under which the client acts and leaves. */
  join(client: Client, entrant: Entrant): number {
    if (this.#stopped) throw this.#stopped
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
    if (!this.#room.exit(link)) return
    // So that reconnecting all through an outage queues nothing up.
    if (!join || !this.#appender.outbox.withdraw(join)) this.submit(['leave', player, link])
  }

  submit(command: Command): void {
    if (this.#stopped) return
    if (!this.fold.ended) this.#appender.outbox.add(command)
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
    return this.#follower.catchUp().catch(this.#failAndThrow)
  }

  /** Calls `use` with the public view, at a moment when the fold may be read. */
  read<T>(use: (view: unknown) => T): Promise<T> {
    return this.#follower.reader.read(use).catch(this.#failAndThrow)
  }

  /** Does whatever time has made due. The node calls it every few tens of milliseconds. */
  poll(now: number): void {
    this.#appender.poll(now, this.hasClients)
    this.#room.setWaiting(now - (this.#appender.outbox.waitingSince ?? now) > WAITING_MS)
    if (this.#follower.isStale(now)) this.#background(this.#follower.catchUp())
    if (this.fold.ended) this.#background(this.finale.poll(now, () => this.#room.players))
    this.bookmarks.poll(now, this.finale.verdict !== null)
  }

  stop(why: LasthitError): void {
    this.#stopped = why
    this.#stopListening()
    this.#appender.stop()
    this.#room.dropAll(why.code, why.message)
    for (const resolve of this.#orders.values()) resolve(why.code)
  }

  #onNews(news: News): void {
    if (news.type === 'segment') this.#follower.accept(news.position, news.body)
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
    if (this.#appender.wroteLatest) this.bookmarks.onWritten()
    if (!this.fold.ended) {
      this.#room.flushSoon()
      this.#conclude()
      return
    }
    this.#room.awaitOutcome()
    this.#answerAfterEnd(this.#appender.outbox.takeAll())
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
    this.#room.flushSoon()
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

  /**
   * The outcome can be announced before the last segment arrives, and clients hear their acks first. They hear of
   * it only if this fold ends at the same place, since it has told them everything before.
   */
  #conclude(): void {
    const { verdict, paid } = this.finale
    if (!verdict) return
    const { fold } = this
    if (!fold.ended && fold.position < verdict.end.position) this.#follower.expect(verdict.end.position)
    else if (endsAs(fold, verdict)) this.#room.conclude(verdict, paid)
    else this.#fail(parkedError())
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

  readonly #failAndThrow = (error: unknown): never => {
    if (isParked(error) || isUnknownFormat(error)) this.#fail(error)
    throw error
  }

  readonly #fail = (error: unknown): void => {
    if (this.#stopped) return
    if (isParked(error) || isUnknownFormat(error)) this.#onUnusable(error)
    else this.#parts.tasks.report('a battle', error, { battle: this.fold.definition.id })
  }
}
