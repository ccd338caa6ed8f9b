import { setTimeout as sleep } from 'node:timers/promises'
import type { SharedFrame } from '../../protocol/frame.js'
import { MAX_PAGES, PAGE_SIZE } from '../../protocol/lobby.js'
import { Audience, shareFeedMessage, type Viewer } from './audience.js'
import type { Listed } from './listing.js'
import type { FeedParts } from './parts.js'

export const REFRESH_MS = 1000

/** One list of battles. Every page is cut from one reading, so the stores work no more for a crowd than for one. */
export class LobbyStream {
  readonly #parts: FeedParts
  readonly #audiences = Array.from({ length: MAX_PAGES }, () => new Audience())
  #frameOf: ((page: number) => SharedFrame) | null = null

  constructor(parts: FeedParts) {
    this.#parts = parts
  }

  get watched(): boolean {
    return this.#audiences.some((audience) => audience.size > 0)
  }

  /** Pages count from 1. Returns the function that leaves. */
  enter(page: number, viewer: Viewer): () => void {
    const audience = this.#audiences[page - 1]
    audience?.add(viewer)
    if (this.#frameOf) viewer.send([this.#frameOf(page)])
    return () => void audience?.delete(viewer)
  }

  /** Goes on until everyone has left. `read` gives null if they left while it waited for its turn. */
  async run(read: () => Promise<Listed | null>, onOver: () => void): Promise<void> {
    while (this.watched) {
      try {
        const listed = await read()
        if (listed) await this.#show(listed)
      } catch (error) {
        this.#frameOf = null
        for (const viewer of this.#audiences.flatMap((audience) => [...audience])) viewer.fail(error)
      }
      await sleep(REFRESH_MS, null, { ref: false })
    }
    onOver()
  }

  async #show({ battles, ...rest }: Listed): Promise<void> {
    const { slicer, settings } = this.#parts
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
