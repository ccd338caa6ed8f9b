import type { VNode } from 'preact'
import type { Clock } from '../../client/index.js'
import { words } from '../format.js'
import { Countdown } from './countdown.js'
import { Generic } from './generic.js'
import { Guard } from './guard.js'
import { Raid } from './raid.js'
import type { Scene } from './scene.js'
import { isRaid, isWar, titleOf } from './views.js'
import { War } from './war.js'

const BADGES = { active: 'Live', scheduled: 'Soon', paused: 'Paused', ended: 'Ended', replay: 'Replay' }

interface HeadingProps {
  readonly battle: string
  readonly rules: string
  readonly event?: string | null
  readonly view: unknown
  readonly clock: Clock
  readonly badge: keyof typeof BADGES
}

export function Heading({ battle, rules, event, view, clock, badge }: HeadingProps): VNode {
  const title = titleOf(view, battle)
  return (
    <div class="heading">
      <div>
        <p class="eyebrow">
          <span class={`badge badge-${badge}`}>{BADGES[badge]}</span>
          {words(rules)}
          <bdi class="id">{[event, title !== battle && battle].filter(Boolean).join(' · ')}</bdi>
        </p>
        <h1>
          <bdi>{title}</bdi>
        </h1>
      </div>
      <Countdown clock={clock} over={badge === 'ended'} />
    </div>
  )
}

/** One moment of a battle, live or replayed. */
export function Stage(scene: Scene): VNode {
  const { view } = scene
  const generic = <Generic {...scene} />
  if (isRaid(view))
    return (
      <Guard fallback={generic}>
        <Raid {...scene} view={view} />
      </Guard>
    )
  if (isWar(view))
    return (
      <Guard fallback={generic}>
        <War {...scene} view={view} />
      </Guard>
    )
  return generic
}
