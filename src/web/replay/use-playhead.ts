import { useEffect, useRef, useState } from 'preact/hooks'
import type { ReplayFrame } from '../../client/index.js'
import { type Address, hrefWith } from '../address.js'

const STEP_MS = 100
/** Browsers refuse an address that changes too often. */
const LINK_MS = 350

type Position = NonNullable<Address['position']>

export interface Playhead extends Position {
  readonly untilMs: number
  readonly atEnd: boolean
  readonly playing: boolean
  readonly speed: number
  toggle(): void
  setSpeed(speed: number): void
  /** Both of these pause. */
  seek(timeMs: number): void
  showFrame(frame: number): void
}

/** A frame counts only if it is one of that moment's, since a link may be from another version of the server. */
function locate(frames: readonly ReplayFrame[], wantedMs: number, frame = -1): Position {
  const timeMs = Math.min(Math.round(wantedMs), frames.at(-1)?.timeMs ?? 0)
  return {
    timeMs,
    frame: frames[frame]?.timeMs === timeMs ? frame : frames.findLastIndex((one) => one.timeMs <= timeMs),
  }
}

/** Where a replay stands. It starts from the address, paused, and keeps the address up to date. */
export function usePlayhead(frames: readonly ReplayFrame[], linked: Address['position']): Playhead {
  const [position, setPosition] = useState(() => locate(frames, linked?.timeMs ?? 0, linked?.frame))
  const [wantsToPlay, setWantsToPlay] = useState(linked === null)
  const [speed, setSpeed] = useState(1)
  const atEnd = position.frame === frames.length - 1
  const playing = wantsToPlay && !atEnd
  const stopAt = (next: Position): void => {
    setWantsToPlay(false)
    setPosition(next)
  }

  useEffect(() => {
    if (!playing) return
    let steppedAt = performance.now()
    const timer = setInterval(() => {
      const passedMs = performance.now() - steppedAt
      steppedAt += passedMs
      setPosition(({ timeMs }) => locate(frames, timeMs + passedMs * speed))
    }, STEP_MS)
    return () => clearInterval(timer)
  }, [playing, speed, frames])

  const latest = useRef(position)
  latest.current = position
  const written = useRef(linked)
  useEffect(() => {
    const timer = setInterval(() => {
      const { timeMs, frame } = latest.current
      if (written.current === latest.current || !location.hash.includes('replay')) return
      written.current = latest.current
      history.replaceState(null, '', hrefWith({ t: timeMs, frame }))
    }, LINK_MS)
    return () => clearInterval(timer)
  }, [])
  // Another link to this replay was opened in the same tab.
  useEffect(() => {
    if (!linked || (linked.timeMs === written.current?.timeMs && linked.frame === written.current.frame))
      return
    setWantsToPlay(false)
    setPosition(locate(frames, linked.timeMs, linked.frame))
  }, [linked, frames])

  return {
    ...{ ...position, untilMs: frames.at(-1)?.timeMs ?? 0, atEnd, playing, speed, setSpeed },
    toggle() {
      if (atEnd) setPosition(locate(frames, 0, 0))
      setWantsToPlay(!playing)
    },
    seek: (timeMs) => stopAt(locate(frames, timeMs)),
    showFrame: (frame) => stopAt(frames[frame] ? locate(frames, frames[frame].timeMs, frame) : position),
  }
}
