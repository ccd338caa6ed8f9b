import type { Fold } from '../engine/fold.js'
import { type Command, type Entrant, isUnknownFormat, type Order } from '../engine/log-format.js'
import { isParked, parkedError } from '../engine/parking.js'
import type { Effects, Reply } from '../engine/replies.js'
import { BATTLE_OVER } from '../engine/seats.js'
import { endsAs, type Verdict } from '../engine/verdict.js'
import { LasthitError } from '../protocol/errors.js'
import type { Refusal } from '../rules/rules.js'
import { waitUntil } from '../runtime/deadline.js'
import type { Shard } from '../store/mysql/shard.js'
import { OutcomeWatcher } from './closing/outcome-watcher.js'
import { type Client, Connections } from './connections/connections.js'
import { HoldAnswers } from './costs/hold-answers.js'
import { PayingConnection, type PlayerCommand } from './costs/paying-connection.js'
import { LogAppender } from './log/log-appender.js'
import { LogFollower } from './log/log-follower.js'
import { ProgressSaver } from './log/progress-saver.js'
import { StampClock } from './log/stamp-clock.js'
import { WriteNotice } from './log/write-notice.js'
import { decodeNews, type News } from './news.js'
import type { BattleParts } from './parts.js'
import { battleKeys } from './redis-keys.js'

/** Clients are told that the battle waits once a command has gone unanswered for this long. */
const WAITING_MS = 1000
const DUE_WORK_MS = 2000

/** A battle that this node has loaded. Any number of nodes may have it loaded, and none owns it. */
export class LiveBattle {
  readonly fold: Fold
  readonly closing: OutcomeWatcher
  readonly holdAnswers = new HoldAnswers((command) => {
    this.submit(command)
    // It has waited for its hold already, and one more segment is little beside the hold's transaction.
    this.#appender.outbox.hurry()
  })
  /** Whether a player has come to it on this node since it was loaded. */
  hadClients = false
  readonly #progress: ProgressSaver
  readonly #parts: BattleParts
  readonly #follower: LogFollower
  readonly #appender: LogAppender
  readonly #connections: Connections
  readonly #shard: Shard
  #listening: { readonly namespace: string; stop(): void }
  readonly #onUnusable: (error: LasthitError) => void
  readonly #joins = new Map<number, Command>()
  /** By link. Empty unless the battle takes holds. */
  readonly #paying = new Map<number, PayingConnection>()
  readonly #orders = new Map<number, (refusal: string | null) => void>()
  #stopped: LasthitError | null = null

  constructor(
    parts: BattleParts,
    fold: Fold,
    { verdict, shardNow }: { verdict: Verdict | null; shardNow: () => number },
    onUnusable: (error: LasthitError) => void,
  ) {
    this.fold = fold
    this.#parts = parts
    this.#onUnusable = onUnusable
    const shard = parts.shards.of(fold.definition.id)
    this.#shard = shard
    const notice = new WriteNotice(parts, fold.definition)
    this.#follower = new LogFollower(shard, fold, parts.runner)
    this.#progress = new ProgressSaver(shard, this.#follower, notice, (work) => this.#background(work))
    this.#appender = new LogAppender(parts, this.#follower, notice, new StampClock(shardNow), this.#fail)
    this.#connections = new Connections(parts, this.#follower, this.#fail)
    this.#follower.onSegment((effects) => this.#onFolded(effects))
    this.closing = new OutcomeWatcher(parts, fold, () => this.#conclude())
    this.#listening = this.#listen()
    if (verdict) this.closing.learnVerdict(verdict)
    // An earlier load dropped these connections, and could not log it.
    for (const { node, player, link } of fold.state.seats)
      if (node === parts.node) this.submit(['leave', player.id, link])
  }

  get hasClients(): boolean {
    return this.#connections.size > 0
  }

  /** Whether this node has nothing left to write for the battle: no command, and no outcome. */
  get settled(): boolean {
    return this.fold.ended ? this.closing.verdict !== null : this.#appender.outbox.waitingSince === null
  }

  /** Throws for a player who can't come in. The fold checks too, but a crowd at a full battle must not swell its log. */
  async checkAdmission(player: string): Promise<void> {
    const bar = (): Refusal | undefined => (this.fold.ended ? undefined : this.fold.bar(player))
    // A kick may have freed a seat.
    if (bar()?.code === 'battle_full') await this.catchUp()
    const barred = bar() && (await this.read(bar))
    if (barred) throw new LasthitError(barred.code, barred.message ?? barred.code)
  }

  /** Returns the link under which the client acts and leaves. */
  join(client: Client, entrant: Entrant): number {
    if (this.#stopped) throw this.#stopped
    const link = this.#parts.nextSerial()
    const command: PlayerCommand = ['join', client.player, link, entrant]
    this.hadClients = true
    this.#connections.enter(link, client)
    this.#joins.set(link, command)
    if (this.fold.prices) this.#paying.set(link, new PayingConnection(this.#parts, this, client))
    this.closing.hurry()
    this.#parts.visits.note(this.fold, client.player, 'join')
    // Later, because an ended battle answers at once, and the caller does not have the link yet.
    queueMicrotask(() => this.#joins.has(link) && this.payAndSubmit(command))
    return link
  }

  /** Submits a join or an action, once any cost is taken. */
  payAndSubmit(command: PlayerCommand): void {
    const paying = this.#paying.get(command[2])
    if (paying) paying.submit(command)
    else this.submit(command)
  }

  leave(player: string, link: number): void {
    const join = this.#joins.get(link)
    this.#joins.delete(link)
    this.#paying.get(link)?.close()
    this.#paying.delete(link)
    if (!this.#connections.exit(link)) return
    // So that reconnecting all through an outage queues nothing up.
    if (!join || !this.#appender.outbox.withdraw(join)) this.submit(['leave', player, link])
  }

  /** `arrivedAt` is by `performance.now`, for a command that has waited elsewhere on this node. */
  submit(command: Command, arrivedAt?: number): void {
    if (this.#stopped) return
    if (!this.fold.ended) this.#appender.outbox.add(command, arrivedAt)
    else this.#guard(() => this.#answerAfterEnd([command]))
  }

  /** Resolves, once the log has the order, with the code that it was refused with or null. */
  order(id: string, order: Order, arrivedAt?: number): Promise<string | null> {
    if (this.#stopped) return Promise.resolve(this.#stopped.code)
    const link = this.#parts.nextSerial()
    return new Promise((resolve) => {
      this.#orders.set(link, resolve)
      this.submit(['order', id, link, order], arrivedAt)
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

  saveProgress(): Promise<void> {
    return this.#progress.save().catch(this.#failAndThrow)
  }

  /** Does whatever time has made due. The node calls it every few tens of milliseconds. */
  poll(now: number): void {
    if (this.#stopped) return
    if (this.#listening.namespace !== this.#shard.timeline.namespace) {
      this.#listening.stop()
      this.#listening = this.#listen()
    }
    this.#appender.poll(now, this.hasClients)
    this.#connections.setWaiting(now - (this.#appender.outbox.waitingSince ?? now) > WAITING_MS)
    if (this.#follower.isStale(now)) this.#background(this.#follower.catchUp())
    if (this.fold.ended) this.#background(this.closing.poll(now, () => this.#connections.players))
    this.#progress.poll(now, this.closing.verdict !== null, this.#appender.mayBeWriting)
  }

  /** Resolves once what is due now is in the log and an ended battle has closed, or after a short wait for that. */
  async doWhatIsDue(): Promise<void> {
    this.poll(performance.now())
    await waitUntil(() => this.settled || this.#stopped !== null, DUE_WORK_MS)
    if (this.#stopped) throw this.#stopped
  }

  /** Puts the present time in the log, with no command, so that the battle can only end later. It waits as above. */
  logTime(): Promise<void> {
    if (!this.fold.ended) this.#appender.outbox.add()
    return this.doWhatIsDue()
  }

  stop(why: LasthitError): void {
    this.#stopped = why
    this.#listening.stop()
    this.#appender.stop()
    this.holdAnswers.stop(why)
    this.#connections.dropAll(why.code, why.message)
    for (const resolve of this.#orders.values()) resolve(why.code)
  }

  #listen(): { namespace: string; stop(): void } {
    const { channel } = battleKeys(this.#shard, this.fold.definition.id)
    const stop = this.#parts.bus.listen(channel, (text) => this.#guard(() => this.#onNews(decodeNews(text))))
    this.#parts.closer.announce(this.fold.definition, { type: 'listening', node: this.#parts.node })
    return { namespace: this.#shard.timeline.namespace, stop }
  }

  #onNews(news: News): void {
    if (news.type === 'segment') this.#follower.accept(news.position, news.body)
    else if (news.type === 'closed') this.closing.learnVerdict(news.verdict)
    else if (news.type === 'paid') this.closing.paid.learn(news.players)
    else if (news.type === 'parked') this.#fail(parkedError())
    else if (news.node !== this.#parts.node) this.#appender.expectOthers()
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
    if (this.#appender.wroteLatest) this.#progress.onWritten()
    if (!this.fold.ended) {
      this.#connections.flushSoon()
      this.#conclude()
      return
    }
    this.#connections.awaitOutcome()
    this.#answerAfterEnd(this.#appender.outbox.takeAll())
    this.#conclude()
    this.#background(this.closing.poll(performance.now(), () => []))
  }

  #answerAfterEnd(commands: readonly Command[]): void {
    const { node, visits } = this.#parts
    for (const command of commands) {
      const replies = this.fold.answerAfterEnd(node, command)
      if (replies[0]?.type === 'ack' && replies[0].answer === BATTLE_OVER)
        visits.note(this.fold, command[1], 'late')
      this.#route(replies)
    }
    this.#connections.flushSoon()
  }

  #route(replies: readonly Reply[]): void {
    for (const reply of replies) {
      if (reply.node !== this.#parts.node) continue
      if (reply.type === 'obeyed') {
        this.#orders.get(reply.link)?.(reply.refusal)
        this.#orders.delete(reply.link)
        continue
      }
      if (reply.type === 'hold') {
        this.holdAnswers.take(reply)
        continue
      }
      if (reply.type === 'joined') this.#paying.get(reply.link)?.resumeAfter(reply.lastSeq)
      const join = reply.type === 'joined' && this.#joins.get(reply.link)
      if (join) this.#parts.visits.note(this.fold, join[1], 'seated')
      if (reply.type !== 'ack') this.#joins.delete(reply.link)
      this.#connections.take(reply)
    }
  }

  /**
   * The outcome can be announced before the last segment arrives, and clients hear their acks first. They hear of
   * it only if this fold ends at the same place, since it has told them everything before.
   */
  #conclude(): void {
    const { verdict, paid } = this.closing
    if (!verdict) return
    const { fold } = this
    if (!fold.ended && fold.position < verdict.end.position) this.#follower.expect(verdict.end.position)
    else if (endsAs(fold, verdict)) this.#connections.conclude(verdict, paid.known)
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
