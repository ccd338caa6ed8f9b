import type { VNode } from 'preact'
import type { GuildView, GuildWarView } from '../../rules/guild-war/state.js'
import { count, percent, share } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Chart } from '../parts/chart.js'
import { SideMark } from '../parts/leaders.js'
import { Figure, Panel } from '../parts/panel.js'
import { Fighters, isOut, Legend } from './fighters.js'
import { seriesOf } from './history.js'
import { NotableHits } from './notable-hits.js'
import { Ranking } from './ranking.js'
import type { Scene } from './scene.js'

const CRYSTAL = 'M30 2 56 26 48 62 30 82 12 62 4 26z'
const FACETS = 'M30 2 19 28l11 54 11-54zM4 26l15 2h22l15-2'

export function War(scene: Scene<GuildWarView>): VNode {
  const { view, history, untilMs } = scene
  const scores = seriesOf(
    history,
    view.teams.map((_, side) => `teams/${side}`),
  )
  const key = view.teams.map(({ id }, side) => (
    <span key={id} class={`line-key side-${side}`}>
      <bdi class="name">{id}</bdi>
    </span>
  ))
  return (
    <>
      {scene.children}
      <div class="sides">
        {view.teams.map((team, side) => (
          <Side key={team.id} {...{ scene, team, side }} />
        ))}
      </div>
      <div class="war">
        <Panel title="Score" aside={key}>
          <Chart points={scores} names={view.teams.map(({ id }) => id)} untilMs={untilMs} />
        </Panel>
        <Ranking scene={scene} title="Contribution" top={5} />
        <NotableHits view={view} />
      </div>
    </>
  )
}

interface SideProps {
  readonly scene: Scene<GuildWarView>
  readonly team: GuildView
  readonly side: number
}

function Side({ scene, team, side }: SideProps): VNode {
  const { view, running } = scene
  const members = view.players.filter((player) => player.team === team.id)
  const standing = members.filter((member) => member.joined && !isOut(member)).length
  const lead = team.score - (view.teams[1 - side]?.score ?? 0)
  return (
    <section class={`panel guild side-${side}`} aria-label={team.id}>
      <div class="guild-head">
        <Crystal left={share(team.hp, team.maxHp)} />
        <div class="guild-crystal">
          <h2 class="name">
            <SideMark side={side} />
            <bdi>{team.id}</bdi>
          </h2>
          <p>
            <span class="dim">
              Crystal {count(team.hp)} / {count(team.maxHp)}
            </span>
            <b>{percent(team.hp, team.maxHp)}</b>
          </p>
          <Bar value={team.hp} max={team.maxHp} trail />
        </div>
        <dl class="figures">
          <Figure label="Score">
            {count(team.score)}
            <small>{running && lead > 0 && `Leads by ${count(lead)}`}</small>
          </Figure>
          {!scene.over && <Figure label="Combo">×{team.combo}</Figure>}
        </dl>
      </div>
      <Fighters fighters={members} scene={scene} />
      <div class="guild-foot">
        <span>
          <b>{standing}</b> of {members.length} standing
        </span>
        <Legend />
      </div>
    </section>
  )
}

function Crystal({ left }: { left: number }): VNode {
  return (
    <svg class={left > 0 ? 'crystal' : 'crystal broken'} viewBox="0 0 60 84" aria-hidden="true">
      <path class="crystal-shell" d={CRYSTAL} />
      <path class="crystal-core" d={CRYSTAL} style={{ clipPath: `inset(${100 - 100 * left}% 0 0)` }} />
      <path
        class="crystal-facets"
        d={left > 0 ? FACETS : 'M34 6 24 30l12 10-12 16 6 26M24 30 8 38M36 40l16 4'}
      />
    </svg>
  )
}
