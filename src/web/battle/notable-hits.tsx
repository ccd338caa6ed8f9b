import type { VNode } from 'preact'
import { namesIn } from '../../protocol/names.js'
import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'
import { count, duration } from '../format.js'
import { SideMark } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'
import { sidesIn } from './views.js'

export function NotableHits({ view }: { view: RaidView | GuildWarView }): VNode {
  const [names, sides] = [namesIn(view), sidesIn(view)]
  const hits = view.notableHits.toSorted((a, b) => b.damage - a.damage || a.atMs - b.atMs)
  return (
    <Panel title="Notable hits">
      {hits.length === 0 && <p class="nothing">The five heaviest appear here.</p>}
      <ol class="notable">
        {hits.map(({ player, damage, critical, atMs, hpAfter }) => (
          <li key={`${hpAfter} ${player} ${atMs}`}>
            <b>{count(damage)}</b>
            <span class="name">
              <SideMark side={sides.get(player)} />
              <bdi>{names.get(player) ?? player}</bdi>
            </span>
            {critical && <span class="tag">Crit</span>}
            <span class="dim">{duration(atMs)}</span>
          </li>
        ))}
      </ol>
    </Panel>
  )
}
