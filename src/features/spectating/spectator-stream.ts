import { setTimeout as sleep } from 'node:timers/promises'
import { isUnavailable } from '../../store/mysql/errors.js'
import { Audience, type Viewer } from './audience.js'
import { BattleScene, type Change } from './battle-scene.js'
import type { FeedParts } from './parts.js'
import { type Source, sourceOf } from './source.js'

/** A delayed battle is costly to load, so it outlasts a reload of the page. */
const LINGER_MS = 5000
const CLOCK_MS = 1000

interface StreamListener {
  /** The first look at the battle is over, whether or not it failed. */
  onLoaded(): void
  onOver(): void
}

/** One battle's spectators on this node. It runs until they have all left. */
export class SpectatorStream {
  readonly #parts: FeedParts
  readonly #id: string
  readonly #source: Source
  readonly #scene: BattleScene
  readonly #plain = new Audience()
  readonly #detailed = new Audience()
  /** Those who came while there was nothing current to show, and whether each wants details. */
  readonly #early = new Map<Viewer, boolean>()
  #unreadable = false
  #dormant = true
  #leftAt = 0

  constructor(parts: FeedParts, id: string, listener: StreamListener) {
    this.#parts = parts
    this.#id = id
    this.#source = sourceOf(parts, id)
    this.#scene = new BattleScene(parts, id)
    void this.#run(listener)
  }

  enter(viewer: Viewer, details: boolean): void {
    if (this.#dormant) this.#early.set(viewer, details)
    else this.#greet(viewer, details)
  }

  leave(viewer: Viewer): void {
    for (const group of [this.#early, this.#plain, this.#detailed]) group.delete(viewer)
    this.#leftAt = performance.now()
  }

  /** Sends everyone away. Their clients come back to a new stream. */
  fail(error: unknown): void {
    for (const viewer of [...this.#early.keys(), ...this.#plain, ...this.#detailed]) viewer.fail(error)
  }

  /** A beat starts only when the last has reached everyone, so a busy node sends fewer and fuller ticks. */
  async #run({ onLoaded, onOver }: StreamListener): Promise<void> {
    // Apart from the beats, since a beat waits for a store that hangs.
    const timer = setInterval(() => this.#tellTime(), CLOCK_MS).unref()
    try {
      do {
        const startedAt = performance.now()
        if (this.#scene.isEmpty) await this.#beat().finally(onLoaded)
        else if (this.#watched) await this.#beat()
        else this.#dormant = true
        const restMs = startedAt + this.#parts.settings.spectatorTickMs - performance.now()
        await sleep(Math.max(0, restMs), null, { ref: false })
      } while (this.#watched || performance.now() - this.#leftAt < LINGER_MS)
      onOver()
    } catch (error) {
      onOver()
      this.fail(error)
    } finally {
      clearInterval(timer)
    }
  }

  get #watched(): boolean {
    return this.#plain.size + this.#detailed.size + this.#early.size > 0
  }

  async #beat(): Promise<void> {
    if (this.#scene.isOver) await this.#tell(this.#scene.pollPayments())
    else await this.#look()
    this.#dormant = false
    for (const [viewer, details] of this.#early) {
      await this.#parts.slicer.pause()
      if (this.#early.delete(viewer)) this.#greet(viewer, details)
    }
  }

  /** Tells everyone what has changed, and the outcome once there is one. */
  async #look(): Promise<void> {
    const scene = this.#scene
    const look = await this.#source((fold, view) => scene.advance(fold, view)).catch((error) => {
      if (scene.isEmpty || !isUnavailable(error)) throw error
      this.#parts.tasks.report('a spectator feed', error)
      return null
    })
    // At once, or a spectator who is greeted with the new state would get the tick that leads to it as well.
    await this.#tell(look?.seen ?? null)
    this.#unreadable = look === null
    await this.#tell(scene.setWaiting(!look?.verdict && this.#waitsForStore))
    if (!look?.verdict) return
    const end = await scene.prepareEnding(look.verdict, this.#plain.size + this.#detailed.size > 0)
    await this.#tell(end())
  }

  get #waitsForStore(): boolean {
    return this.#unreadable || this.#parts.homeOf(this.#id).outages.stalledSince !== null
  }

  #tellTime(): void {
    const scene = this.#scene
    if (scene.isEmpty || scene.isOver) return
    const change = scene.setWaiting(this.#waitsForStore)
    if (change) void this.#tell(change)
    else if (this.#detailed.size > 0) {
      const frames = [scene.clockFrame(), ...scene.takeActivity()]
      void this.#detailed.tell(this.#parts.slicer, () => frames)
    }
  }

  async #tell(change: Change | null): Promise<void> {
    if (!change) return
    const { slicer } = this.#parts
    const { roster = [], frames } = change
    await Promise.all([
      this.#plain.tell(slicer, frames),
      this.#detailed.tell(slicer, (subprotocol) => [...roster, ...frames(subprotocol)]),
    ])
  }

  #greet(viewer: Viewer, details: boolean): void {
    const audience = details ? this.#detailed : this.#plain
    audience.add(viewer)
    viewer.send(this.#scene.greeting(details))
  }
}
