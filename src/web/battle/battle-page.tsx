import type { VNode } from 'preact'
import { BattleWatcher } from '../../client/index.js'
import { hrefOf, SERVER } from '../address.js'
import { lastPlace } from '../lobby/place.js'
import { Shell } from '../parts/shell.js'
import { NoFeed } from '../parts/trouble.js'
import { phaseOf } from '../phase.js'
import { JoinTheFight } from '../play/join-the-fight.js'
import { battleOf } from '../ticket.js'
import { useWatcher } from '../use-watcher.js'
import { type Lull, useLull } from '../wall/use-lull.js'
import { Followed } from './followed.js'
import { Heading } from './heading.js'
import { LastHits } from './last-hits.js'
import { Rewards } from './rewards.js'
import { namer, type Scene } from './scene.js'
import { Stage } from './stage.js'
import { useHistory } from './use-history.js'
import { Verdict } from './verdict.js'
import { titleOf } from './views.js'

export interface BattleProps {
  readonly battle: string
  /** The player to follow. */
  readonly player: string | null
  readonly ticket?: string
}

interface BattlePageProps extends BattleProps {
  /** Given in wall mode. */
  readonly onLull?: (lull: Lull) => void
}

export function BattlePage({ battle, player, ticket, onLull }: BattlePageProps): VNode {
  const feed = useWatcher(() => new BattleWatcher({ url: SERVER, battle, ticket, details: true }))
  const { watcher } = feed
  const { rules, state: view, roster, clock, outcome, rewards, event, delayMs, status, setback } = watcher
  const history = useHistory(watcher, battle, ticket)
  useLull(feed, onLull)
  const shell = {
    title: titleOf(view, battle),
    feed,
    delayMs,
    onWall: onLull !== undefined,
    back: battleOf(ticket) ? undefined : { href: lastPlace().href, label: 'All battles' },
  }
  if (rules === '' || feed.refusal) {
    return (
      <Shell {...shell}>
        <NoFeed feed={feed} />
      </Shell>
    )
  }
  const phase = phaseOf({
    clock,
    outcome,
    parked: setback?.code === 'battle_parked',
    waiting: status !== 'live',
  })
  const nameOf = namer(roster)
  const scene: Scene = {
    ...{ view, roster, history, timeMs: clock.timeMs, followed: player },
    running: phase === 'active',
    over: outcome !== null,
    untilMs: outcome ? clock.timeMs : undefined,
  }
  return (
    <Shell {...shell}>
      <Heading {...{ battle, rules, event, view, clock, outcome, phase }} />
      <div class="stack" aria-live="polite">
        {outcome && <Verdict {...{ outcome, nameOf }} replayHref={hrefOf({ battle, replay: 1, player })} />}
      </div>
      {!onLull && <JoinTheFight {...{ battle, view }} over={outcome !== null} />}
      {view !== null && <Followed {...scene} />}
      {outcome && outcome.reason !== 'void' && (
        <div class="ending">
          <LastHits view={view} nameOf={nameOf} />
          {rewards && <Rewards {...{ outcome, rewards, nameOf }} followed={player} />}
        </div>
      )}
      {view !== null && <Stage {...scene} />}
    </Shell>
  )
}
