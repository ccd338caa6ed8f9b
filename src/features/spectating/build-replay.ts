import { foldStored } from '../../battle/log/log-rows.js'
import type { Definition } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import { orPark } from '../../engine/parking.js'
import type { Verdict } from '../../engine/verdict.js'
import { LasthitError } from '../../protocol/errors.js'
import type { ReplayBody } from '../../protocol/feed.js'
import { Mirror } from '../../protocol/patch.js'
import type { FeedParts } from './parts.js'

export const MAX_FRAMES = 600
/** Frames are taken while they are expected to fit in this. The last is taken regardless. */
export const MAX_FRAME_BYTES = 4 * 1024 * 1024
const LEAST_GAP_MS = 100

export function prunedError(): LasthitError {
  return new LasthitError('log_pruned', 'This battle’s log has been pruned, so only its ending is left.')
}

/** Folds an ended battle from its start, and returns a `ReplayBody` as JSON. */
export async function buildReplay(
  parts: FeedParts,
  definition: Definition,
  verdict: Verdict,
): Promise<string> {
  const { id, rules } = definition
  const pinned = parts.rules.pinnedBy(definition)
  const fold = orPark(() => new Fold(pinned, definition))
  const mirror = orPark(() => new Mirror(fold.view()))
  const opening = JSON.stringify(mirror.state)
  const frames: string[] = []
  let bytes = 0
  let lastBytes = 0
  const addFrame = (timeMs: number, view: unknown): void => {
    const frame = JSON.stringify({ timeMs, patch: mirror.update(view) })
    frames.push(frame)
    lastBytes = Buffer.byteLength(frame)
    bytes += lastBytes
  }

  const gapMs = Math.max(LEAST_GAP_MS, verdict.timeMs / (MAX_FRAMES - 1))
  let nextMs = 0
  const onFolded = (): void => {
    const { nowMs } = fold.state
    if (fold.ended || nowMs < nextMs || nowMs >= verdict.timeMs) return
    // The bytes are spread over the battle, so a large view gets fewer frames and still reaches the end.
    if (bytes + lastBytes > (MAX_FRAME_BYTES * nowMs) / verdict.timeMs) return
    orPark(() => addFrame(nowMs, fold.view()))
    nextMs = nowMs + gapMs
  }
  const mayFold = (): Promise<boolean> => parts.slicer.pause().then(() => true)
  await foldStored(parts.shards.of(id), fold, { mayFold, onFolded })
  // Pruning began after the battle's row was read.
  if (!fold.ended) throw prunedError()
  addFrame(Math.max(0, verdict.timeMs), verdict.state)

  const head: Omit<ReplayBody, 'state' | 'frames'> = {
    rules,
    outcome: verdict.outcome,
    deadlineMs: fold.state.deadlineMs,
  }
  return `${JSON.stringify(head).slice(0, -1)},"state":${opening},"frames":[${frames.join(',')}]}`
}
