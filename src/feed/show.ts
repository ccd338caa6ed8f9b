import { setTimeout as sleep } from 'node:timers/promises'
import type { Fold } from '../battle/fold/fold.js'
import type { Verdict } from '../battle/fold/verdict.js'
import { type Tick, Ticker } from '../battle/live/ticker.js'
import { clockOf } from '../battle/summary.js'
import { isUnavailable } from '../mysql/errors.js'
import { encodeMessage, SharedFrame, shareMessage } from '../protocol/frame.js'
import type { Clock, Outcome } from '../protocol/messages.js'
import { Audience, shareFeedMessage, type Viewer } from './audience.js'
import { type FeedParts, horizon } from './parts.js'
import { Payments } from './payments.js'
import { type Source, sourceOf } from './source.js'

/** A delayed battle is costly to load, so it outlasts a reload of the page. */
const LINGER_MS = 5000

/** The battle as the audience has it. */
interface Shown {
  readonly rules: string
  readonly event: string | null
  readonly clock: Clock
  /** When battle time was zero; null while it stands still. */
  readonly zeroStamp: number | null
}

interface ShowListener {
  /** The first look at the battle is over, whether or not it failed. */
  onLoaded(): void
  onOver(): void
}

/** One battle's spectators on this node. It runs until they have all left. */
export class Show {
  readonly #parts: FeedParts
  readonly #id: string
  readonly #source: Source
  readonly #ticker = new Ticker()
  readonly #audience = new Audience()
  /** Those who came while there was nothing current to show. */
  readonly #early = new Audience()
  #shown: Shown | null = null
  #welcome: SharedFrame[] | null = null
  #ending: { outcome: Outcome; payments: Payments } | null = null
  #waiting = false
  #dormant = true
  #leftAt = 0

  constructor(parts: FeedParts, id: string, listener: ShowListener) {
    this.#parts = parts
    this.#id = id
    this.#source = sourceOf(parts, id)
    void this.#run(listener)
  }

  enter(viewer: Viewer): void {
    if (this.#dormant || !this.#shown) this.#early.add(viewer)
    else this.#greet(viewer, this.#shown)
  }

  leave(viewer: Viewer): void {
    this.#early.delete(viewer)
    this.#audience.delete(viewer)
    this.#leftAt = performance.now()
  }

  /** A beat starts only when the last has reached everyone, so a busy node sends fewer and fuller ticks. */
  async #run({ onLoaded, onOver }: ShowListener): Promise<void> {
    try {
      do {
        const startedAt = performance.now()
        if (!this.#shown) await this.#beat().finally(onLoaded)
        else if (this.#watched) await this.#beat()
        else this.#dormant = true
        const restMs = startedAt + this.#parts.settings.spectatorTickMs - performance.now()
        await sleep(Math.max(0, restMs), null, { ref: false })
      } while (this.#watched || performance.now() - this.#leftAt < LINGER_MS)
      onOver()
    } catch (error) {
      onOver()
      for (const viewer of [...this.#early, ...this.#audience]) viewer.fail(error)
    }
  }

  get #watched(): boolean {
    return this.#audience.size + this.#early.size > 0
  }

  async #beat(): Promise<void> {
    const { breather } = this.#parts
    if (this.#ending) {
      const players = this.#ending.payments.poll()
      if (players.length > 0) await this.#announce(shareFeedMessage({ type: 'paid', players }))
    } else {
      const verdict = await this.#look()
      if (verdict) await this.#presentEnding(verdict)
    }
    this.#dormant = false
    for (const viewer of this.#early) {
      await breather.pause()
      if (this.#shown && this.#early.delete(viewer)) this.#greet(viewer, this.#shown)
    }
  }

  /** Tells everyone what has changed, and returns the outcome once there is one. */
  async #look(): Promise<Verdict | null> {
    const scene = await this.#source((fold, view) => this.#nextTick(fold, view)).catch((error) => {
      if (!this.#shown || !isUnavailable(error)) throw error
      this.#parts.tasks.report('a spectator feed', error)
      return null
    })
    // At once, or a spectator who is greeted with the new state would get the tick that leads to it as well.
    if (scene?.seen) await this.#audience.tell(this.#parts.breather, scene.seen)
    if (this.#waiting !== (scene === null)) {
      this.#waiting = scene === null
      await this.#announce(shareMessage({ type: 'waiting', waiting: this.#waiting }))
    }
    return scene?.verdict ?? null
  }

  #nextTick(fold: Fold, view: unknown): Tick | null {
    if (!this.#ticker.isBehind(fold)) return null
    this.#shown = shownOf(fold)
    this.#welcome = null
    return this.#ticker.next(fold, view)
  }

  async #presentEnding(verdict: Verdict): Promise<void> {
    const payments = new Payments(this.#parts, this.#id, verdict)
    if (this.#audience.size === 0) await payments.prime()
    this.#ending = { outcome: verdict.outcome, payments }
    await this.#announce(...this.#endingFrames())
  }

  #announce(...frames: SharedFrame[]): Promise<void> {
    this.#welcome = null
    return this.#audience.tell(this.#parts.breather, () => frames)
  }

  #greet(viewer: Viewer, { rules, event, clock, zeroStamp }: Shown): void {
    this.#welcome ??= [
      new SharedFrame(
        Buffer.from(this.#ticker.joined({ lastSeq: 0, resumed: false, player: null, rules })),
        false,
      ),
      shareFeedMessage({ type: 'watching', delayMs: this.#parts.settings.spectatorDelayMs, event }),
      ...(this.#waiting ? [shareMessage({ type: 'waiting', waiting: true })] : []),
      ...this.#endingFrames(),
    ]
    this.#audience.add(viewer)
    if (zeroStamp === null) {
      viewer.send(this.#welcome)
      return
    }
    // A spectator's join puts nothing in the log, so the fold's time may be minutes old.
    const timeMs = Math.min(clock.deadlineMs, horizon(this.#parts) - zeroStamp)
    viewer.send([...this.#welcome, encodeMessage({ type: 'clock', clock: { ...clock, timeMs } })])
  }

  #endingFrames(): SharedFrame[] {
    if (!this.#ending) return []
    const { outcome, payments } = this.#ending
    return [
      shareMessage({ type: 'ended', outcome }),
      shareFeedMessage({ type: 'rewards', rewards: payments.rewards }),
    ]
  }
}

function shownOf(fold: Fold): Shown {
  const { rules, event } = fold.definition
  const { paused, zeroStamp } = fold.state
  return { rules, event, clock: clockOf(fold), zeroStamp: paused || fold.ended ? null : zeroStamp }
}
