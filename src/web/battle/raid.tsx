import type { VNode } from 'preact'
import type { RaidView } from '../../rules/raid/state.js'
import { count, percent, remaining, share } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Chart } from '../parts/chart.js'
import { Icon } from '../parts/icon.js'
import { Figure, Panel } from '../parts/panel.js'
import { Fighters, isOut, Legend } from './fighters.js'
import { ratesOf, seriesOf } from './history.js'
import { NotableHits } from './notable-hits.js'
import { Ranking } from './ranking.js'
import type { Scene } from './scene.js'

const MAX_NAMED_FIGHTERS = 25
const MAX_SHOWN_FIGHTERS = 200

export function Raid(scene: Scene<RaidView>): VNode {
  const { view, timeMs, history, untilMs, running, over } = scene
  const { players } = view
  const rates = ratesOf(
    seriesOf(history, ['hp']).map((point) => ({
      ...point,
      values: point.values.map((hp) => view.maxHp - hp),
    })),
  )
  const rate = rates.at(-1)?.values[0]
  const peak = Math.max(0, ...rates.flatMap(({ values }) => values))
  return (
    <>
      <section class="panel boss boss-hp" aria-label="Boss">
        <div class="boss-head">
          <p class="boss-figure">
            <b>{percent(view.hp, view.maxHp)}</b>
            <span>
              <span class="label">Boss HP</span>
              {count(view.hp)} <span class="dim">/ {count(view.maxHp)}</span>
            </span>
          </p>
          <Omens {...{ view, timeMs, running }} />
          <dl class="figures">
            {running && <Figure label="Damage / s">{rate === undefined ? '–' : count(rate)}</Figure>}
            {over ? (
              <Figure label="Players">{count(players.length)}</Figure>
            ) : (
              <Figure label="Online">
                {count(players.filter(({ online }) => online).length)}{' '}
                <span class="dim">/ {count(players.length)}</span>
              </Figure>
            )}
            <Figure label="Knocked out">{count(players.filter(isOut).length)}</Figure>
          </dl>
        </div>
        <BossBar view={view} />
      </section>
      {scene.children}
      <div class="raid">
        <Panel title="Damage per second" aside={peak > 0 && `Peak ${count(peak)}`}>
          <Chart points={rates} names={['Damage per second']} untilMs={untilMs} />
        </Panel>
        <Ranking scene={scene} title="Contribution" top={10} />
        <Panel title="Raiders" aside={<Legend />}>
          {players.length === 0 && <p class="nothing">Nobody has joined.</p>}
          <Fighters
            fighters={players.slice(0, MAX_SHOWN_FIGHTERS)}
            scene={scene}
            small={players.length > MAX_NAMED_FIGHTERS}
          />
          {players.length > MAX_SHOWN_FIGHTERS && (
            <p class="dim">and {count(players.length - MAX_SHOWN_FIGHTERS)} more</p>
          )}
        </Panel>
        <NotableHits view={view} />
      </div>
    </>
  )
}

function Omens({ view, timeMs, running }: Pick<Scene<RaidView>, 'view' | 'timeMs' | 'running'>): VNode {
  const { phase, phases, debuffUntilMs, counterAtMs } = view
  const isAhead = (atMs: number): boolean => running && atMs > Math.max(0, timeMs)
  return (
    <p class="omens">
      {phases[phase] && (
        <span class="chip hot">
          Phase {phase + 2}: <bdi>{phases[phase].name}</bdi>
        </span>
      )}
      {isAhead(debuffUntilMs) && (
        <span class="chip">
          <Icon name="down" /> Debuffed {remaining(debuffUntilMs - timeMs)}
        </span>
      )}
      {isAhead(counterAtMs) && (
        <span class="chip">
          <Icon name="swords" /> Counter in {remaining(counterAtMs - timeMs)}
        </span>
      )}
    </p>
  )
}

/** Each phase is named under the stretch of HP in which it holds. */
function BossBar({ view: { hp, maxHp, phases, phase } }: { view: RaidView }): VNode {
  return (
    <div class="boss-bar">
      <Bar value={hp} max={maxHp} trail />
      <ol class="phases" aria-label="Phases">
        {phases.map(({ name, hp: from }, index) => {
          const to = phases[index + 1]?.hp ?? 0
          const style = { left: `${100 * share(to, maxHp)}%`, width: `${100 * share(from - to, maxHp)}%` }
          return (
            <li key={`${from} ${name}`} style={style} aria-current={index === phase && 'step'} title={name}>
              <bdi class="name">{name}</bdi>
            </li>
          )
        })}
      </ol>
    </div>
  )
}
