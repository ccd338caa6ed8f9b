import type { VNode } from 'preact'
import { count } from '../format.js'
import { Bar } from './bar.js'

export interface Leader {
  readonly id: string
  readonly name: string
  readonly total: number
  readonly rank: number
}

export function SideMark({ side }: { side?: number }): VNode | null {
  return side === undefined ? null : <span class={`side-mark side-${side}`} aria-hidden="true" />
}

/** `leaders` are in order, best first. */
export function Leaders({ leaders, empty }: { leaders: readonly Leader[]; empty: string }): VNode {
  if (leaders.length === 0) return <p class="nothing">{empty}</p>
  return (
    <ol class="leaders">
      {leaders.map(({ id, name, total, rank }) => (
        <li key={id} class="leader">
          <span class={rank <= 3 ? 'rank podium' : 'rank'}>{rank}</span>
          <bdi class="name">{name}</bdi>
          <span class="total">{count(total)}</span>
          <Bar value={total} max={leaders[0]?.total ?? 0} />
        </li>
      ))}
    </ol>
  )
}
