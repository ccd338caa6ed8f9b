import type { Fold } from './fold.js'
import { orPark, parkedError } from './parking.js'
import type { Effects } from './replies.js'

export interface SegmentRow {
  readonly position: number
  readonly body: string
}

const SEGMENTS_PER_RUN = 32

/** Passes on the segments after a position. Nothing can be made of a log past a gap, so one parks the battle. */
export async function* withoutGaps<Row extends SegmentRow>(
  segments: AsyncIterable<Row>,
  after: number,
): AsyncGenerator<Row> {
  let expected = after + 1
  for await (const segment of segments) {
    if (segment.position !== expected)
      throw parkedError(new Error(`segment ${expected} is missing from the log`))
    expected++
    yield segment
  }
}

export interface FoldLogOptions<Row = SegmentRow> {
  /**
   * Asked before each segment, and may take its time. False stops there. Without `onFolded`, segments are folded
   * several at a time, and `foldWaiting` brings the fold up to this one.
   */
  readonly mayFold?: (segment: Row, foldWaiting: () => void) => Promise<boolean>
  /** Called after each segment, before anything else can touch the fold. */
  readonly onFolded?: (segment: Row, effects: Effects) => void
  readonly age?: 'live' | 'stored'
}

/** Folds a stored log from the fold's position up to its ending. With `onFolded`, it may also move on by other means meanwhile. */
export async function foldLog<Row extends SegmentRow>(
  fold: Fold,
  readAfter: (position: number) => AsyncIterable<Row>,
  { mayFold, onFolded, age }: FoldLogOptions<Row> = {},
): Promise<Fold> {
  if (fold.ended) return fold
  const run: string[] = []
  const foldRun = (): void => orPark(() => fold.applyAll(run.splice(0)))
  try {
    for await (const segment of withoutGaps(readAfter(fold.position), fold.position)) {
      if ((mayFold && !(await mayFold(segment, foldRun))) || fold.ended) break
      if (segment.position <= fold.position) continue
      if (onFolded)
        onFolded(
          segment,
          orPark(() => fold.apply(segment.body, age)),
        )
      else if (run.push(segment.body) === SEGMENTS_PER_RUN) foldRun()
      if (fold.ended) break
    }
  } finally {
    foldRun()
  }
  return fold
}
