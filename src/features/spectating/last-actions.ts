import type { Segment } from '../../engine/log-format.js'
import type { EndMark } from '../../engine/state.js'
import type { SegmentRow } from '../../engine/stored-log.js'

/** How many of a battle's last actions get a frame each. */
export const LAST_ACTIONS = 50
const MAX_HELD_SEGMENTS = 1000

export interface ReadSegment extends SegmentRow {
  readonly segment: Segment
  /** How many actions there are from this segment's start to the ending. Infinity until the last of them are near. */
  readonly actionsLeft: number
}

/** Passes on a log up to its ending. It reads ahead, so that it can tell when the last actions begin. */
export async function* countingDown(
  log: AsyncIterable<SegmentRow>,
  end: EndMark,
): AsyncGenerator<ReadSegment> {
  const held: { row: SegmentRow; segment: Segment; actions: number }[] = []
  let actionsLeft = 0
  for await (const row of log) {
    const segment: Segment = JSON.parse(row.body)
    const acts = segment.batches.flatMap(([, , , commands]) => commands).filter(([type]) => type === 'act')
    const isLast = row.position === end.position
    const lethal = isLast
      ? acts.findIndex(([, player, , seq]) => player === end.player && seq === end.seq)
      : -1
    const actions = lethal === -1 ? acts.length : lethal + 1
    held.push({ row, segment, actions })
    actionsLeft += actions
    for (let [first] = held; first; [first] = held) {
      if (actionsLeft - first.actions < LAST_ACTIONS && held.length <= MAX_HELD_SEGMENTS) break
      held.shift()
      actionsLeft -= first.actions
      yield { ...first.row, segment: first.segment, actionsLeft: Number.POSITIVE_INFINITY }
    }
    if (isLast) break
  }
  for (const { row, segment, actions } of held) {
    yield { ...row, segment, actionsLeft }
    actionsLeft -= actions
  }
}
