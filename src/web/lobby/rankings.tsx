import type { VNode } from 'preact'
import type { EventRanking } from '../../client/index.js'
import { Leaders } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'

export function Rankings({ rankings }: { rankings: readonly EventRanking[] }): VNode {
  return (
    <div class="stack">
      {rankings.map(({ event, players, guilds }) => (
        <Panel key={event} title="Event ranking" aside={<bdi class="chip">{event}</bdi>}>
          {guilds.length > 0 && (
            <>
              <h3 class="label">Guilds</h3>
              <Leaders leaders={guilds} empty="" />
            </>
          )}
          {players.length > 0 && <h3 class="label">Players</h3>}
          <Leaders leaders={players} empty="Totals appear when a battle of this event ends." />
        </Panel>
      ))}
    </div>
  )
}
