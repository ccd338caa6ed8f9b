import type { VNode } from 'preact'
import type { Clock, Outcome } from '../../client/index.js'
import { words } from '../format.js'
import { Badge, Countdown } from '../parts/countdown.js'
import type { Phase } from '../phase.js'
import { titleOf } from './views.js'

interface HeadingProps {
  readonly battle: string
  readonly rules: string
  readonly event?: string | null
  readonly view: unknown
  readonly clock: Clock
  readonly outcome: Outcome | null
  readonly phase: Phase
}

export function Heading({ battle, rules, event, view, clock, outcome, phase }: HeadingProps): VNode {
  const title = titleOf(view, battle)
  return (
    <div class="heading">
      <div>
        <p class="eyebrow">
          <Badge phase={phase} />
          {words(rules)}
          <bdi class="id">{[event, title !== battle && battle].filter(Boolean).join(' · ')}</bdi>
        </p>
        <h1>
          <bdi>{title}</bdi>
        </h1>
      </div>
      <Countdown clock={clock} outcome={outcome} />
    </div>
  )
}
