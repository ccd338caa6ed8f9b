import { setTimeout as sleep } from 'node:timers/promises'
import type { SharedFrame } from '../../protocol/frame.js'
import { Audience, shareFeedMessage, type Viewer } from './audience.js'
import { Listing } from './listing.js'
import { MAX_LIVE, MAX_RECENT } from './lobby-rows.js'
import type { FeedParts } from './parts.js'

const REFRESH_MS = 1000
const PAGE_SIZE = 24
export const MAX_PAGES = Math.ceil((MAX_LIVE + MAX_RECENT) / PAGE_SIZE)

/** Every page is cut from one reading, so the stores do the same work for one spectator as for a crowd. */
export class Lobby {
  readonly #parts: FeedParts
  readonly #listing: Listing
  readonly #audiences = Array.from({ length: MAX_PAGES }, () => new Audience())
  #frameOf: ((page: number) => SharedFrame) | null = null
  #running = false

  constructor(parts: FeedParts) {
    this.#parts = parts
    this.#listing = new Listing(parts)
  }

  /** Pages count from 1. Returns the function that leaves. */
  enter(page: number, viewer: Viewer): () => void {
    const audience = this.#audiences[page - 1]
    audience?.add(viewer)
    if (this.#frameOf) viewer.send([this.#frameOf(page)])
    if (!this.#running) void this.#run()
    return () => void audience?.delete(viewer)
  }

  async #run(): Promise<void> {
    this.#running = true
    while (this.#audiences.some((audience) => audience.size > 0)) {
      await this.#refresh().catch((error) => {
        this.#frameOf = null
        for (const viewer of this.#audiences.flatMap((audience) => [...audience])) viewer.fail(error)
      })
      await sleep(REFRESH_MS, null, { ref: false })
    }
    this.#frameOf = null
    this.#running = false
  }

  async #refresh(): Promise<void> {
    const { slicer, settings } = this.#parts
    const { battles, ...rest } = await this.#listing.read()
    const common = {
      ...rest,
      pages: Math.ceil(battles.length / PAGE_SIZE) || 1,
      delayMs: settings.spectatorDelayMs,
    }
    const frames: SharedFrame[] = []
    const frameOf = (page: number): SharedFrame => {
      frames[page] ??= shareFeedMessage({
        type: 'lobby',
        page,
        ...common,
        battles: battles.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
      })
      return frames[page]
    }
    this.#frameOf = frameOf
    await Promise.all(
      this.#audiences.map((audience, index) => audience.tell(slicer, () => [frameOf(index + 1)])),
    )
  }
}
