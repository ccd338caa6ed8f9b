import type { VNode } from 'preact'
import type { LobbyBattle } from '../../client/index.js'
import type { Figures } from '../../protocol/feed.js'
import { hrefOf } from '../address.js'
import { Countdown } from '../battle/countdown.js'
import { tell } from '../battle/result.js'
import { count, duration, percent, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Icon } from '../parts/icon.js'
import { SideMark } from '../parts/leaders.js'

const STATUS_WORDS = { active: 'Live', scheduled: 'Soon', parked: 'On hold', ended: 'Ended' }

export function LiveCard({ battle: { id, rules, status, figures } }: { battle: LobbyBattle }): VNode {
  const { hp = null, maxHp = null, teams = [] } = figures ?? {}
  return (
    <a class="card" href={hrefOf({ battle: id })}>
      <div class="card-head">
        <div>
          <p class="eyebrow">
            <span class={`badge badge-${status}`}>{STATUS_WORDS[status]}</span>
            {words(rules)}
          </p>
          <h2>
            <bdi>{figures?.name ?? id}</bdi>
          </h2>
        </div>
        {figures && <Countdown clock={figures.clock} />}
      </div>
      <div class="card-bars">
        {hp !== null && maxHp !== null && <Health label="HP" hp={hp} maxHp={maxHp} />}
        {figures && hp === null && teams.length === 0 && (
          <div class="health">
            <span class="name">Time played</span>
            <b>{duration(figures.clock.timeMs)}</b>
            <Bar value={figures.clock.timeMs} max={figures.clock.deadlineMs} />
          </div>
        )}
        {teams.slice(0, 4).map((team, index) => (
          <Health key={team.id} label={team.id} side={index % 2} hp={team.hp} maxHp={team.maxHp} />
        ))}
      </div>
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

function Health({
  label,
  side,
  hp,
  maxHp,
}: {
  label: string
  side?: number
  hp: number
  maxHp: number
}): VNode {
  return (
    <div class={side === undefined ? 'health boss-hp' : `health side-${side}`}>
      <span class="name">
        <SideMark side={side} />
        <bdi>{label}</bdi>
      </span>
      <span class="dim">{count(hp)}</span>
      <b>{percent(hp, maxHp)}</b>
      <Bar value={hp} max={maxHp} trail />
    </div>
  )
}

export function EndedRow({
  battle: { id, rules, figures, outcome, winnerName },
}: {
  battle: LobbyBattle
}): VNode {
  const result = outcome && tell(outcome, winnerName)
  return (
    <li>
      <a href={hrefOf({ battle: id })}>
        <span class="name">
          <bdi>{figures?.name ?? id}</bdi>
          <small>{figures?.name === words(rules) ? <bdi>{id}</bdi> : words(rules)}</small>
        </span>
        <span class={result?.won ? 'name won' : 'name dim'}>
          {result?.won && <Icon name="crown" />}
          {result?.headline}
        </span>
        <span class="dim">
          <Icon name="people" /> {count(figures?.players ?? 0)}
        </span>
        <span class="dim">
          <Icon name="clock" /> {duration(figures?.clock.timeMs ?? 0)}
        </span>
      </a>
    </li>
  )
}
