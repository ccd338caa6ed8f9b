import type { VNode } from 'preact'
import type { Json } from '../../client/index.js'

/** An action and its ack, or why it will get none. */
export interface Exchange {
  readonly key: number
  readonly action: Json
  readonly answer: { readonly result?: Json; readonly error?: { code: string; message?: string } }
}

interface InspectorProps {
  /** Newest first. */
  readonly exchanges: readonly Exchange[]
  readonly privateView: unknown
  readonly open: boolean
}

export function Inspector({ exchanges, privateView, open }: InspectorProps): VNode {
  return (
    <details open={open}>
      <summary class="dim">Acks and private view</summary>
      <div class="play-inspector">
        <section aria-label="Acks">
          <h3 class="label">Acks</h3>
          <ol class="play-json">
            {exchanges.map(({ key, action, answer }) => (
              <li key={key} class={answer.error && 'refused'}>
                <span class="dim">{JSON.stringify(action)}</span> {JSON.stringify(answer)}
              </li>
            ))}
          </ol>
        </section>
        <section aria-label="Private view">
          <h3 class="label">Private view</h3>
          <pre class="play-json">{JSON.stringify(privateView, null, 2)}</pre>
        </section>
      </div>
    </details>
  )
}
