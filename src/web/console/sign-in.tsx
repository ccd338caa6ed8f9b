import type { VNode } from 'preact'
import { Notice } from '../parts/notice.js'
import { valuesOf } from './place.js'

interface SignInProps {
  readonly problem: string
  readonly isBusy: boolean
  onKey(key: string): void
}

export function SignIn({ problem, isBusy, onKey }: SignInProps): VNode {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    onKey(valuesOf(event.target as HTMLFormElement).key ?? '')
  }
  return (
    <main>
      {isBusy ? (
        <Notice icon="clock" title="Signing in…" />
      ) : (
        <Notice icon="key" title="Lasthit console">
          <p>Paste your staff key. It is kept in this tab alone.</p>
          <form class="ticket" onSubmit={submit}>
            <input
              name="key"
              type="password"
              aria-label="Staff key"
              placeholder="Staff key"
              autocomplete="current-password"
              required
            />
            <button type="submit" class="button primary">
              Sign in
            </button>
          </form>
          {problem && (
            <p class="problem" role="alert">
              {problem}
            </p>
          )}
        </Notice>
      )}
    </main>
  )
}
