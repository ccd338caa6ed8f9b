import type { VNode } from 'preact'
import { share } from '../format.js'

/** A picture of a figure that is also given in text. The trail lags behind a loss, and shows how large it was. */
export function Bar({ value, max, trail }: { value: number; max: number; trail?: boolean }): VNode {
  const style = { transform: `scaleX(${share(value, max)})` }
  return (
    <span class="bar" aria-hidden="true">
      {trail && <span class="bar-trail" style={style} />}
      <span class="bar-fill" style={style} />
    </span>
  )
}
