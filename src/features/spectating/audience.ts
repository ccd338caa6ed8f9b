import type { Subprotocol } from '../../protocol/compact.js'
import type { FeedMessage } from '../../protocol/feed.js'
import { type Outgoing, type SharedFrame, shareJson } from '../../protocol/frame.js'
import type { TimeSlicer } from '../../runtime/time-slicer.js'

/** A spectator's connection. */
export interface Viewer {
  readonly subprotocol: Subprotocol
  send(frames: readonly Outgoing[]): void
  fail(error: unknown): void
}

export function shareFeedMessage(message: FeedMessage): SharedFrame {
  return shareJson(JSON.stringify(message))
}

/** Spectators who all get the same frames. */
export class Audience extends Set<Viewer> {
  /** Writes to those who are here at the call, over as many turns of the event loop as it takes. */
  async tell(
    slicer: TimeSlicer,
    framesFor: (subprotocol: Subprotocol) => readonly Outgoing[],
  ): Promise<void> {
    for (const viewer of [...this]) {
      const frames = framesFor(viewer.subprotocol)
      if (frames.length === 0) return
      await slicer.pause()
      if (this.has(viewer)) viewer.send(frames)
    }
  }
}
