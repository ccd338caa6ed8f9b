import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Bar } from '../../parts/bar.js'

export const PROGRESS_MS = 1000

export function Progress({ done, of, what }: { done: number; of: number; what: string }): VNode {
  return (
    <span class={done < of ? 'progress' : 'progress finished'}>
      {count(done)} of {count(of)} {what}
      <Bar value={done} max={of} />
    </span>
  )
}
