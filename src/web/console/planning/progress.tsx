import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Bar } from '../../parts/bar.js'

export const PROGRESS_MS = 1000

interface ProgressProps {
  readonly done: number
  readonly of: number
  readonly what: string
  readonly isFinished: boolean
}

export function Progress({ done, of, what, isFinished }: ProgressProps): VNode {
  return (
    <span class={isFinished ? 'progress finished' : 'progress'}>
      {count(done)} of {count(of)} {what}
      <Bar value={done} max={of} />
    </span>
  )
}
