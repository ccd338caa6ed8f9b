import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Replay, ReplayFrame } from '../../client/index.js'
import { sampleOf } from '../../protocol/chart.js'
import type { Address } from '../address.js'
import { Followed } from '../battle/followed.js'
import { Heading } from '../battle/heading.js'
import { QUIET_MS } from '../battle/history.js'
import { LastHits } from '../battle/last-hits.js'
import { namer, type Scene } from '../battle/scene.js'
import { Stage } from '../battle/stage.js'
import { Verdict } from '../battle/verdict.js'
import { Controls } from './controls.js'
import { landedHits } from './landed-hits.js'
import { usePlayhead } from './use-playhead.js'

const ENDING_STEPS = 10

interface ReplayPlayerProps extends Pick<Address, 'player' | 'position'> {
  readonly battle: string
  readonly replay: Replay
}

export function ReplayPlayer({ battle, player, position, replay }: ReplayPlayerProps): VNode {
  const { rules, frames, outcome } = replay
  const playhead = usePlayhead(frames, position)
  const { timeMs, frame, untilMs, atEnd } = playhead
  const samples = useMemo(() => frames.map(sampleOf), [frames])
  const endingFrame = useMemo(() => endingFrameOf(frames), [frames])
  const { state: view, roster, deadlineMs } = frames[frame] as ReplayFrame
  const history = samples.slice(0, frame + 1)
  if (timeMs - (history.at(-1)?.timeMs ?? 0) > QUIET_MS) history.push(sampleOf({ timeMs, state: view }))
  const scene: Scene = {
    view,
    roster,
    timeMs,
    history,
    untilMs,
    followed: player,
    running: !atEnd,
    over: atEnd,
  }
  const nameOf = namer(roster)
  const lastHits = landedHits(frames.at(-1)?.state, view)
  const clock = { timeMs, deadlineMs, paused: false }
  return (
    <>
      <Heading {...{ battle, rules, view, clock }} outcome={atEnd ? outcome : null} phase="replay" />
      <Controls playhead={playhead} endingFrame={endingFrame} />
      {atEnd && <Verdict outcome={outcome} nameOf={nameOf} />}
      <Followed {...scene} />
      <Stage {...scene}>
        {lastHits.length > 0 && <LastHits view={{ ...(view as object), lastHits }} nameOf={nameOf} />}
      </Stage>
    </>
  )
}

/** The frame before the last hits or, in a mode that keeps none, before the last few actions. */
function endingFrameOf(frames: readonly ReplayFrame[]): number {
  const firstHit = frames.findIndex(({ state }) => landedHits(frames.at(-1)?.state, state).length > 0)
  const firstAction = Math.max(
    frames.findIndex(({ ending }) => ending),
    frames.length - ENDING_STEPS,
  )
  return Math.max(0, (firstHit === -1 ? firstAction : firstHit) - 1)
}
