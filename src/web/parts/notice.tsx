import type { ComponentChildren, VNode } from 'preact'
import type { LasthitError } from '../../client/index.js'
import { saveTicket } from '../address.js'
import { Icon, type IconName } from './icon.js'

const TITLES: Readonly<Record<string, string>> = {
  battle_not_found: 'No such battle',
  battle_parked: 'This battle is on hold',
  battle_not_ended: 'No replay yet',
  battle_void: 'No replay',
  log_pruned: 'This replay is gone',
  node_full: 'The stands are full',
  rate_limited: 'The server is busy',
  bad_message: 'This address is wrong',
}

interface NoticeProps {
  readonly icon: IconName
  readonly title: string
  readonly children?: ComponentChildren
}

/** Stands where there is nothing else to show. */
export function Notice({ icon, title, children }: NoticeProps): VNode {
  return (
    <section class="notice">
      <span class="notice-icon">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </section>
  )
}

interface TroubleProps {
  readonly error: Pick<LasthitError, 'code' | 'message'>
  readonly ticket?: string
  readonly children?: ComponentChildren
}

export function Trouble({ error, ticket, children }: TroubleProps): VNode {
  if (error.code === 'unauthorized') return <TicketForm problem={ticket && error.message} />
  return (
    <Notice icon="alert" title={TITLES[error.code] ?? 'The server can’t show this now'}>
      <p role="alert">{error.message}</p>
      {children}
    </Notice>
  )
}

function TicketForm({ problem }: { problem?: string }): VNode {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    saveTicket(String(new FormData(event.target as HTMLFormElement).get('ticket')).trim())
  }
  return (
    <Notice icon="key" title="This feed needs a ticket">
      <p>Paste a spectator ticket from the game’s backend. It is kept in this tab alone.</p>
      <form class="ticket" onSubmit={submit}>
        <input
          name="ticket"
          type="password"
          aria-label="Spectator ticket"
          placeholder="Spectator ticket"
          autocomplete="off"
          required
        />
        <button type="submit" class="button primary">
          Watch
        </button>
      </form>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </Notice>
  )
}
