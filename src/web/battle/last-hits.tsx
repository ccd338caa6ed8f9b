import type { VNode } from 'preact'
import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'
import { count, instant } from '../format.js'
import { Icon } from '../parts/icon.js'
import { SideMark } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'
import { Guard } from './guard.js'
import type { NameOf } from './scene.js'
import { isRaid, isWar, sidesIn } from './views.js'

/** Nothing for a mode that keeps no last hits. */
export function LastHits({ view, nameOf }: { view: unknown; nameOf: NameOf }): VNode {
  return (
    <Guard fallback={null}>{(isRaid(view) || isWar(view)) && <HitTable view={view} nameOf={nameOf} />}</Guard>
  )
}

function HitTable({ view, nameOf }: { view: RaidView | GuildWarView; nameOf: NameOf }): VNode {
  const sides = sidesIn(view)
  // Three columns of such numbers don't fit, and this one follows from the other two.
  const showsBefore = view.lastHits.every(({ hpBefore }) => hpBefore < 1e9)
  return (
    <Panel title="Last hits" aside={isWar(view) ? 'On the other guild’s crystal' : 'In the order of the log'}>
      {view.lastHits.length === 0 ? (
        <p class="nothing">No hit landed.</p>
      ) : (
        <div class="scrolls">
          <table class={showsBefore ? 'last-hits' : 'last-hits huge'}>
            <thead>
              <tr>
                <th class="wide-only">Time</th>
                <th>Player</th>
                <th class="number">Damage</th>
                {showsBefore && <th class="number">HP before</th>}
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
                      <bdi>{nameOf(player)}</bdi>
                    </span>
                  </td>
                  <td class="number">
                    {critical && <span class="tag">Crit</span>}
                    {count(damage)}
                  </td>
                  {showsBefore && <td class="number">{count(hpBefore)}</td>}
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
