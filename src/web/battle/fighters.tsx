import type { VNode } from 'preact'
import type { FighterView } from '../../rules/combat/field.js'
import { count, share } from '../format.js'
import { Icon } from '../parts/icon.js'
import type { Scene } from './scene.js'

const STATES = {
  standing: { word: 'Standing', icon: null },
  buffed: { word: 'Buffed', icon: 'up' },
  out: { word: 'Knocked out', icon: 'cross' },
  offline: { word: 'Offline', icon: 'away' },
} as const

/** Someone on a war's roster has no HP until they come. */
type Fighter = FighterView & { readonly joined?: boolean }

export function isOut({ hp, joined = true }: Fighter): boolean {
  return joined && hp === 0
}

function stateOf(fighter: Fighter, { timeMs, over }: Scene): keyof typeof STATES {
  if (isOut(fighter)) return 'out'
  if (!fighter.online) return 'offline'
  return !over && fighter.buffUntilMs > Math.max(0, timeMs) ? 'buffed' : 'standing'
}

export function describeFighter(fighter: Fighter, scene: Scene): string {
  return `${STATES[stateOf(fighter, scene)].word}, ${count(fighter.hp)} of ${count(fighter.maxHp)} HP`
}

interface FightersProps {
  readonly fighters: readonly Fighter[]
  readonly scene: Scene
  /** Without names, to fit a crowd. */
  readonly small?: boolean
}

export function Fighters({ fighters, scene, small }: FightersProps): VNode {
  return (
    <ul class={small ? 'fighters small' : 'fighters'}>
      {fighters.map((fighter) => {
        const state = stateOf(fighter, scene)
        const { icon } = STATES[state]
        const facts = describeFighter(fighter, scene)
        return (
          <li
            key={fighter.id}
            class={`fighter is-${state}`}
            aria-current={fighter.id === scene.followed}
            title={`${fighter.name}: ${facts}`}
            style={{ '--hp': share(fighter.hp, fighter.maxHp) }}
          >
            <bdi class={small ? 'unseen' : 'name'}>{fighter.name}</bdi>
            <span class="unseen">{facts}</span>
            {icon && <Icon name={icon} />}
          </li>
        )
      })}
    </ul>
  )
}

export function Legend(): VNode {
  return (
    <p class="legend">
      {Object.entries(STATES).map(
        ([state, { word, icon }]) =>
          icon && (
            <span key={state}>
              <Icon name={icon} />
              {word}
            </span>
          ),
      )}
    </p>
  )
}
