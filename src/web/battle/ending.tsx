import type { VNode } from 'preact'
import type { Outcome, ShownReward } from '../../client/index.js'
import { namesIn } from '../../protocol/names.js'
import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'
import { count, instant } from '../format.js'
import { Icon } from '../parts/icon.js'
import { SideMark } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'
import { Guard } from './guard.js'
import { tell } from './result.js'
import { isRaid, isWar, sidesIn } from './views.js'

const REWARDS_IN_VIEW = 10

interface EndingProps {
  readonly outcome: Outcome
  readonly view: unknown
}

export function Verdict({ outcome, view, replayHref }: EndingProps & { replayHref?: string }): VNode {
  const { won, headline, detail } = tell(outcome, namesIn(view).get(outcome.winner ?? ''))
  return (
    <section class={won ? 'verdict won' : 'verdict'} aria-label="Outcome">
      <span class="notice-icon">
        <Icon name={won ? 'crown' : outcome.reason === 'timeout' ? 'clock' : 'away'} />
      </span>
      <div>
        <h2>{headline}</h2>
        <p>{detail}</p>
      </div>
      {replayHref && outcome.reason !== 'void' && (
        <a class="button primary" href={replayHref}>
          <Icon name="play" />
          Watch the replay
        </a>
      )}
    </section>
  )
}

export function Ending({
  outcome,
  view,
  rewards,
}: EndingProps & { rewards: readonly ShownReward[] | null }): VNode {
  return (
    <div class="ending">
      <Guard fallback={null}>{(isRaid(view) || isWar(view)) && <LastHits view={view} />}</Guard>
      {rewards && <Rewards outcome={outcome} view={view} rewards={rewards} />}
    </div>
  )
}

function LastHits({ view }: { view: RaidView | GuildWarView }): VNode {
  const [names, sides] = [namesIn(view), sidesIn(view)]
  return (
    <Panel title="Last hits" aside={isWar(view) ? 'On the other guild’s crystal' : 'In the order of the log'}>
      {view.lastHits.length === 0 ? (
        <p class="nothing">No hit landed.</p>
      ) : (
        <div class="scrolls">
          <table class="last-hits">
            <thead>
              <tr>
                <th class="wide-only">Time</th>
                <th>Player</th>
                <th class="number">Damage</th>
                <th class="number">HP before</th>
                <th class="number">HP after</th>
              </tr>
            </thead>
            <tbody>
              {view.lastHits.map(({ player, atMs, damage, critical, hpBefore, hpAfter }, index) => (
                <tr key={index} class={hpAfter === 0 ? 'won' : undefined}>
                  <td class="wide-only dim">{instant(atMs)}</td>
                  <td class="fills">
                    <span class="name">
                      {hpAfter === 0 && <Icon name="crown" />}
                      <SideMark side={sides.get(player)} />
                      <bdi>{names.get(player) ?? player}</bdi>
                    </span>
                  </td>
                  <td class="number">
                    {critical && <span class="tag">Crit</span>}
                    {count(damage)}
                  </td>
                  <td class="number">{count(hpBefore)}</td>
                  <td class="number">{count(hpAfter)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Panel>
  )
}

function Rewards({ outcome, view, rewards }: EndingProps & { rewards: readonly ShownReward[] }): VNode {
  const names = namesIn(view)
  const isWinner = ({ player }: ShownReward): number => Number(player === outcome.winner)
  const rows = rewards
    .toSorted((a, b) => isWinner(b) - isWinner(a))
    .map(({ player, items, paid }) => (
      <li key={player}>
        <bdi class="name">{names.get(player) ?? player}</bdi>
        <span class="items">
          {items.map(({ item, amount }, index) => (
            <span key={index} class="item">
              <b>{count(amount)}</b> <bdi>{item}</bdi>
            </span>
          ))}
        </span>
        <span class={paid ? 'payment paid' : 'payment'}>
          <Icon name={paid ? 'check' : 'clock'} />
          {paid ? 'Paid' : 'Pending'}
        </span>
      </li>
    ))
  const paidCount = rewards.filter(({ paid }) => paid).length
  return (
    <Panel title="Rewards" aside={rows.length > 0 && `${count(paidCount)} of ${count(rows.length)} paid`}>
      {rows.length === 0 && <p class="nothing">This ending pays no rewards.</p>}
      <ul class="rewards">{rows.slice(0, REWARDS_IN_VIEW)}</ul>
      {rows.length > REWARDS_IN_VIEW && (
        <details>
          <summary>{count(rows.length - REWARDS_IN_VIEW)} more</summary>
          <ul class="rewards">{rows.slice(REWARDS_IN_VIEW)}</ul>
        </details>
      )}
    </Panel>
  )
}
