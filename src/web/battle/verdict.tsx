import type { VNode } from 'preact'
import type { Outcome } from '../../client/index.js'
import { Icon } from '../parts/icon.js'
import { tell } from './result.js'
import type { NameOf } from './scene.js'

interface VerdictProps {
  readonly outcome: Outcome
  readonly nameOf: NameOf
  readonly replayHref?: string
}

export function Verdict({ outcome, nameOf, replayHref }: VerdictProps): VNode {
  const { won, headline, detail } = tell(outcome, nameOf(outcome.winner ?? ''))
  return (
    <section class={won ? 'verdict won' : 'verdict'} aria-label="Outcome">
      <span class="notice-icon">
        <Icon name={won ? 'crown' : outcome.reason === 'timeout' ? 'clock' : 'away'} />
      </span>
      <div>
        <h2>{headline}</h2>
        <p>{detail}</p>
      </div>
      {replayHref && outcome.reason !== 'void' && (
        <a class="button primary" href={replayHref}>
          <Icon name="play" />
          Watch the replay
        </a>
      )}
    </section>
  )
}
