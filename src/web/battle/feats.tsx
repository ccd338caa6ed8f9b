import type { VNode } from 'preact'
import { namesIn } from '../../protocol/names.js'
import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'
import { count, duration } from '../format.js'
import { Leaders, SideMark } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'
import { sidesIn } from './views.js'

export function Contribution({ view, top }: { view: RaidView | GuildWarView; top: number }): VNode {
  const sides = sidesIn(view)
  const leaders = view.players
    .filter(({ contribution }) => contribution > 0)
    .sort((a, b) => b.contribution - a.contribution)
    .slice(0, top)
    .map(({ id, name, contribution }) => ({ id, name, total: contribution, side: sides.get(id) }))
  return (
    <Panel title="Contribution">
      <Leaders leaders={leaders} empty="Nobody has struck yet." />
    </Panel>
  )
}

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
