import type { VNode } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { fetchReplay, LasthitError, type Replay } from '../../client/index.js'
import { hrefOf, SERVER } from '../address.js'
import { duration } from '../format.js'
import { Icon } from '../parts/icon.js'
import { Notice, Trouble } from '../parts/notice.js'
import { Shell } from '../parts/shell.js'
import type { BattleProps } from './battle-page.js'
import { Verdict } from './ending.js'
import { sampleOf } from './history.js'
import { Heading, Stage } from './stage.js'
import { titleOf } from './views.js'

const SPEEDS = [0.5, 1, 2, 4, 16]
const STEP_MS = 100
const SCRUB_STEPS = 200
const FINAL = ['log_pruned', 'battle_void', 'battle_not_found']

export function ReplayPage({ battle, ticket }: BattleProps): VNode {
  const [loaded, setLoaded] = useState<Replay | LasthitError | null>(null)
  const isLoading = loaded === null
  useEffect(() => {
    if (!isLoading) return
    const abort = new AbortController()
    fetchReplay({ url: SERVER, battle, ticket, signal: abort.signal }).then(setLoaded, (error) =>
      setLoaded(
        error instanceof LasthitError ? error : new LasthitError('unavailable', 'It does not answer.'),
      ),
    )
    return () => abort.abort()
  }, [battle, ticket, isLoading])

  const replay = loaded instanceof LasthitError ? null : loaded
  return (
    <Shell
      title={`Replay of ${titleOf(replay?.frames[0]?.state, battle)}`}
      back={{ href: hrefOf({ battle }), label: 'Back to the battle' }}
    >
      {isLoading && <Notice icon="clock" title="Making the replay…" />}
      {replay && <Player battle={battle} replay={replay} />}
      {loaded instanceof LasthitError && (
        <Trouble error={loaded} ticket={ticket}>
          {!FINAL.includes(loaded.code) && (
            <button type="button" class="button" onClick={() => setLoaded(null)}>
              Try again
            </button>
          )}
        </Trouble>
      )}
    </Shell>
  )
}

function Player({
  battle,
  replay: { rules, frames, outcome, deadlineMs },
}: {
  battle: string
  replay: Replay
}): VNode {
  const untilMs = frames.at(-1)?.timeMs ?? 0
  const samples = useMemo(() => frames.map(sampleOf), [frames])
  const [timeMs, setTimeMs] = useState(0)
  const [wantsToPlay, setWantsToPlay] = useState(true)
  const [speed, setSpeed] = useState(1)
  const atEnd = timeMs >= untilMs
  const playing = wantsToPlay && !atEnd
  useEffect(() => {
    if (!playing) return
    let steppedAt = performance.now()
    const timer = setInterval(() => {
      const passedMs = performance.now() - steppedAt
      steppedAt += passedMs
      setTimeMs((before) => Math.min(untilMs, before + passedMs * speed))
    }, STEP_MS)
    return () => clearInterval(timer)
  }, [playing, speed, untilMs])

  const toggle = (): void => {
    if (atEnd) setTimeMs(0)
    setWantsToPlay(!playing)
  }
  const scrub = (step: number): void => {
    setWantsToPlay(false)
    setTimeMs((untilMs * step) / SCRUB_STEPS)
  }
  const index = frames.findLastIndex((frame) => frame.timeMs <= timeMs)
  const view = frames[index]?.state
  return (
    <>
      <Heading {...{ battle, rules, view }} clock={{ timeMs, deadlineMs, paused: false }} badge="replay" />
      <section class="transport" aria-label="Replay controls">
        <button type="button" class="button primary" onClick={toggle}>
          <Icon name={playing ? 'pause' : 'play'} />
          {playing ? 'Pause' : 'Play'}
        </button>
        <input
          type="range"
          aria-label="Battle time"
          aria-valuetext={duration(timeMs)}
          max={SCRUB_STEPS}
          value={atEnd ? SCRUB_STEPS : Math.round((SCRUB_STEPS * timeMs) / untilMs)}
          onInput={(event) => scrub(event.currentTarget.valueAsNumber)}
        />
        <span class="transport-time">
          {duration(timeMs)} <span class="dim">/ {duration(untilMs)}</span>
        </span>
        <fieldset class="speeds" aria-label="Speed">
          {SPEEDS.map((one) => (
            <button key={one} type="button" aria-pressed={one === speed} onClick={() => setSpeed(one)}>
              {one}×
            </button>
          ))}
        </fieldset>
      </section>
      {atEnd && <Verdict outcome={outcome} view={view} />}
      <Stage view={view} timeMs={timeMs} history={samples.slice(0, index + 1)} untilMs={untilMs} />
    </>
  )
}
