import type { VNode } from 'preact'
import type { LobbyBattle } from '../../client/index.js'
import { hrefOf } from '../address.js'
import { tell } from '../battle/result.js'
import { count, words } from '../format.js'
import { Icon } from '../parts/icon.js'
import { readClock } from '../phase.js'

export function EndedRow({ battle }: { battle: LobbyBattle }): VNode {
  const { id, rules, figures, outcome, winnerName, found } = battle
  const result = outcome && tell(outcome, winnerName)
  const lasted = figures && readClock(figures.clock, outcome)
  const scores = figures?.teams.flatMap(({ score }) => (score === undefined ? [] : count(score))) ?? []
  return (
    <li>
      <a href={hrefOf({ battle: id, player: found?.id })}>
        <span class="name">
          <bdi>{figures?.name ?? id}</bdi>
          <small>
            {found ? (
              <bdi>with {found.name}</bdi>
            ) : figures?.name === words(rules) ? (
              <bdi>{id}</bdi>
            ) : (
              words(rules)
            )}
          </small>
        </span>
        <span class={result?.won ? 'name won' : 'name dim'}>
          {result?.won && <Icon name="crown" />}
          {result?.headline}
          {lasted && scores.length > 0 && <small>{scores.join(' : ')}</small>}
        </span>
        <span class="dim">
          <Icon name="people" /> {count(figures?.players ?? 0)}
        </span>
        <span class="dim">
          <Icon name="clock" /> {lasted?.value ?? '–'}
        </span>
      </a>
    </li>
  )
}
