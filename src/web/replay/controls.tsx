import type { VNode } from 'preact'
import { duration, instant } from '../format.js'
import { Icon } from '../parts/icon.js'
import type { Playhead } from './use-playhead.js'

const SPEEDS = [0.5, 1, 2, 4, 16]
const SCRUB_STEPS = 200

/** `endingFrame` is the last before the battle's last hits. */
export function Controls({ playhead, endingFrame }: { playhead: Playhead; endingFrame: number }): VNode {
  const { timeMs, frame, untilMs, atEnd, playing, speed } = playhead
  return (
    <section class="transport" aria-label="Replay controls">
      <button type="button" class="button primary" onClick={playhead.toggle}>
        <Icon name={playing ? 'pause' : 'play'} />
        {playing ? 'Pause' : 'Play'}
      </button>
      <input
        type="range"
        aria-label="Battle time"
        aria-valuetext={duration(timeMs)}
        max={SCRUB_STEPS}
        value={atEnd ? SCRUB_STEPS : Math.round((SCRUB_STEPS * timeMs) / (untilMs || 1))}
        onInput={(event) => playhead.seek((untilMs * event.currentTarget.valueAsNumber) / SCRUB_STEPS)}
      />
      <span class="transport-time">
        {playing ? duration(timeMs) : instant(timeMs)} <span class="dim">/ {duration(untilMs)}</span>
      </span>
      <div class="steps">
        <button
          type="button"
          class="button"
          aria-label="Step back"
          onClick={() => playhead.showFrame(frame - 1)}
        >
          <Icon name="back" />
        </button>
        <button type="button" class="button" onClick={() => playhead.showFrame(endingFrame)}>
          Ending
        </button>
        <button
          type="button"
          class="button"
          aria-label="Step forward"
          onClick={() => playhead.showFrame(frame + 1)}
        >
          <Icon name="forward" />
        </button>
      </div>
      <fieldset class="speeds" aria-label="Speed">
        {SPEEDS.map((one) => (
          <button key={one} type="button" aria-pressed={one === speed} onClick={() => playhead.setSpeed(one)}>
            {one}×
          </button>
        ))}
      </fieldset>
    </section>
  )
}
