import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { BattleWatcher, fetchReplay } from '../../client/index.js'
import { battleOf, hrefOf, SERVER } from '../address.js'
import { NoFeed, Shell, TO_LOBBY } from '../parts/shell.js'
import { useWatcher } from '../use-watcher.js'
import { Ending, Verdict } from './ending.js'
import { extend, type Sample, sampleOf } from './history.js'
import { Heading, Stage } from './stage.js'
import { titleOf } from './views.js'

/** After this long without a tick, the charts go on as a flat line. */
const QUIET_MS = 1500
const ENDING_MS = 8000

export interface BattleProps {
  readonly battle: string
  readonly ticket?: string
}

interface BattlePageProps extends BattleProps {
  /** In wall mode: called a while after the battle has ended, or can no longer be shown. */
  readonly onDone?: () => void
}

export function BattlePage({ battle, ticket, onDone }: BattlePageProps): VNode {
  const feed = useWatcher(() => new BattleWatcher({ url: SERVER, battle, ticket }))
  const { watcher } = feed
  const { rules, state, clock, outcome, rewards, event, delayMs } = watcher
  const history = useHistory(watcher, { battle, ticket })
  const isOver = Boolean(outcome || feed.refusal || watcher.setback)
  useEffect(() => {
    if (!isOver || !onDone) return
    const timer = setTimeout(onDone, ENDING_MS)
    return () => clearTimeout(timer)
  }, [isOver, onDone])
  const shell = {
    title: titleOf(state, battle),
    feed,
    delayMs,
    following: onDone !== undefined,
    back: battleOf(ticket) ? undefined : TO_LOBBY,
  }
  if (rules === '' || feed.refusal) {
    return (
      <Shell {...shell}>
        <NoFeed feed={feed} ticket={ticket} />
      </Shell>
    )
  }
  const badge = outcome ? 'ended' : clock.paused ? 'paused' : clock.timeMs < 0 ? 'scheduled' : 'active'
  return (
    <Shell {...shell}>
      <Heading {...{ battle, rules, event, clock, badge }} view={state} />
      <div class="stack" aria-live="polite">
        {outcome && <Verdict outcome={outcome} view={state} replayHref={hrefOf({ battle, replay: 1 })} />}
      </div>
      {outcome && outcome.reason !== 'void' && <Ending outcome={outcome} view={state} rewards={rewards} />}
      {state !== null && (
        <Stage
          view={state}
          timeMs={clock.timeMs}
          history={history}
          untilMs={outcome ? clock.timeMs : undefined}
        />
      )}
    </Shell>
  )
}

/** What this page has seen. Of a battle that was over when it came, it takes the replay. */
function useHistory(watcher: BattleWatcher, { battle, ticket }: BattleProps): readonly Sample[] {
  const history = useRef<readonly Sample[]>([])
  useEffect(() => {
    const abort = new AbortController()
    const record = (): void => {
      history.current = extend(
        history.current,
        sampleOf({ timeMs: watcher.clock.timeMs, state: watcher.state }),
      )
    }
    const fill = async (): Promise<void> => {
      await watcher.ended
      if (history.current.length > 1) return
      const { frames } = await fetchReplay({ url: SERVER, battle, ticket, signal: abort.signal })
      history.current = frames.map(sampleOf)
    }
    const timer = setInterval(() => {
      const quietMs = watcher.clock.timeMs - (history.current.at(-1)?.timeMs ?? 0)
      if (watcher.status === 'live' && !watcher.outcome && quietMs > QUIET_MS) record()
    }, QUIET_MS / 3)
    // The snapshot is left out: its time is that of the log's last entry, which may be long past.
    watcher.ready.then(() => watcher.on('state', record)).catch(() => {})
    // Without a replay the chart stays empty, and the replay's own page says why.
    fill().catch(() => {})
    return () => {
      clearInterval(timer)
      abort.abort()
    }
  }, [watcher, battle, ticket])
  return history.current
}
