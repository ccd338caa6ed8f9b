import type { VNode } from 'preact'
import type { LobbyBattle } from '../../client/index.js'
import type { Figures } from '../../protocol/feed.js'
import { hrefOf } from '../address.js'
import { count, duration, percent, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Badge, Countdown } from '../parts/countdown.js'
import { Icon } from '../parts/icon.js'
import { SideMark } from '../parts/leaders.js'
import { phaseOf } from '../phase.js'

const MAX_TEAMS = 4

export function LiveCard({ battle, stale }: { battle: LobbyBattle; stale: boolean }): VNode {
  const { id, rules, event, status, figures, found, waiting } = battle
  const clock = figures?.clock ?? { timeMs: status === 'scheduled' ? -1 : 0, paused: false }
  const phase = phaseOf({ clock, outcome: null, parked: status === 'parked', waiting: waiting || stale })
  return (
    <a class="card" href={hrefOf({ battle: id, player: found?.id })}>
      <div class="card-head">
        <div>
          <p class="eyebrow">
            <Badge phase={phase} />
            {words(rules)}
            {event && <bdi class="id">{event}</bdi>}
          </p>
          <h2>
            <bdi>{figures?.name ?? id}</bdi>
          </h2>
        </div>
        {figures && <Countdown clock={figures.clock} outcome={null} />}
      </div>
      {found && (
        <p class="found">
          <Icon name="search" /> <bdi>{found.name}</bdi> is in this battle
        </p>
      )}
      <div class="card-bars">{figures && <Bars {...figures} />}</div>
      <p class="card-foot">
        <span>
          <Icon name={figures ? 'people' : 'clock'} />
          {figures ? turnout(figures) : 'Figures follow after the delay'}
        </span>
        {figures?.name && <bdi class="id">{id}</bdi>}
      </p>
    </a>
  )
}

function turnout({ online, players }: Figures): string {
  return players === 0 ? 'Nobody has joined' : `${count(online)} of ${count(players)} online`
}

function Bars({ hp, maxHp, teams, clock }: Figures): VNode {
  return (
    <>
      {hp !== null && maxHp !== null && (
        <div class="health boss-hp">
          <span class="name">HP</span>
          <span class="dim">{count(hp)}</span>
          <b>{percent(hp, maxHp)}</b>
          <Bar value={hp} max={maxHp} trail />
        </div>
      )}
      {hp === null && teams.length === 0 && (
        <div class="health">
          <span class="name">Time played</span>
          <b>{duration(clock.timeMs)}</b>
          <Bar value={clock.timeMs} max={clock.deadlineMs} />
        </div>
      )}
      {teams.slice(0, MAX_TEAMS).map((team, index) => (
        <div key={team.id} class={`health side-${index % 2}`}>
          <span class="name">
            <SideMark side={index % 2} />
            <bdi>{team.id}</bdi>
          </span>
          {team.score !== undefined && (
            <b>
              <span class="label">Score</span> {count(team.score)}
            </b>
          )}
          <span class="dim">HP {percent(team.hp, team.maxHp)}</span>
          <Bar value={team.hp} max={team.maxHp} trail />
        </div>
      ))}
    </>
  )
}
