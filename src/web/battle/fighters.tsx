import type { VNode } from 'preact'
import type { FighterView } from '../../rules/combat/field.js'
import { count, share } from '../format.js'
import { Icon } from '../parts/icon.js'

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

function stateOf(fighter: Fighter, timeMs: number): keyof typeof STATES {
  if (isOut(fighter)) return 'out'
  return !fighter.online ? 'offline' : fighter.buffUntilMs > Math.max(0, timeMs) ? 'buffed' : 'standing'
}

interface FightersProps {
  readonly fighters: readonly Fighter[]
  readonly timeMs: number
  /** Without names, to fit a crowd. */
  readonly small?: boolean
}

export function Fighters({ fighters, timeMs, small }: FightersProps): VNode {
  return (
    <ul class={small ? 'fighters small' : 'fighters'}>
      {fighters.map((fighter) => {
        const state = stateOf(fighter, timeMs)
        const { word, icon } = STATES[state]
        const facts = `${word}, ${count(fighter.hp)} of ${count(fighter.maxHp)} HP`
        return (
          <li
            key={fighter.id}
            class={`fighter is-${state}`}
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
