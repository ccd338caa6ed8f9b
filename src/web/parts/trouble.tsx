import type { ComponentChildren, VNode } from 'preact'
import type { LasthitError } from '../../client/index.js'
import { hrefWith } from '../address.js'
import { savedTicket } from '../ticket.js'
import type { Watched } from '../use-watcher.js'
import { Notice } from './notice.js'
import { TicketForm } from './ticket-form.js'

const TITLES: Readonly<Record<string, string>> = {
  battle_not_found: 'No such battle',
  battle_parked: 'This battle is on hold',
  battle_not_ended: 'No replay yet',
  battle_void: 'No replay',
  log_pruned: 'This replay is gone',
  node_full: 'The stands are full',
  rate_limited: 'The server is busy',
}

/** Their own messages are a validator's, and meant for a programmer. */
const BAD_ADDRESS = ['bad_message', 'bad_request', 'bad_frame', 'too_large']

interface TroubleProps {
  readonly error: Pick<LasthitError, 'code' | 'message'>
  readonly children?: ComponentChildren
}

export function Trouble({ error: { code, message }, children }: TroubleProps): VNode {
  const ticket = savedTicket()
  if (code === 'unauthorized') {
    const problem = /not valid|claims/.test(message)
      ? 'This is not a valid ticket. Check that all of it was copied.'
      : message
    return <TicketForm title="This feed needs a ticket" problem={ticket && problem} />
  }
  const isBadAddress = BAD_ADDRESS.includes(code)
  return (
    <Notice
      icon="alert"
      title={isBadAddress ? 'This address is wrong' : (TITLES[code] ?? 'The server can’t show this now')}
    >
      <p role="alert">{isBadAddress ? 'Check that all of the link was copied.' : message}</p>
      {children}
      {ticket && code === 'battle_not_found' && (
        <a class="button" href={hrefWith({ 'change-ticket': 1 })}>
          Enter a ticket
        </a>
      )}
    </Notice>
  )
}

/** What stands in for a page whose feed has shown nothing yet, or never will. */
export function NoFeed({ feed: { watcher, refusal } }: { feed: Watched }): VNode {
  if (refusal) return <Trouble error={refusal} />
  if (!watcher.setback) return <Notice icon="clock" title="Connecting…" />
  return (
    <Trouble error={watcher.setback}>
      <p>This page keeps trying by itself.</p>
    </Trouble>
  )
}
