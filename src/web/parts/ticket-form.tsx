import type { VNode } from 'preact'
import { amendAddress } from '../address.js'
import { battleOf, savedTicket, saveTicket } from '../ticket.js'
import { Notice } from './notice.js'

function switchTo(ticket: string): void {
  const ledHere = battleOf(savedTicket()) !== null
  saveTicket(ticket)
  // The battle of the old ticket or of the address may be closed to the new one.
  const leave =
    ledHere || battleOf(ticket) ? { battle: null, replay: null, player: null, t: null, frame: null } : {}
  const staysPut = battleOf(ticket) === new URLSearchParams(location.hash.slice(1)).get('battle')
  amendAddress({ ...(staysPut ? {} : leave), 'change-ticket': null })
}

export function TicketForm({ title, problem }: { title: string; problem?: string | null }): VNode {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    const form = event.target as HTMLFormElement
    const ticket = String(new FormData(form).get('ticket'))
    form.reset()
    switchTo(ticket)
  }
  return (
    <Notice icon="key" title={title}>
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
      {savedTicket() && (
        <button type="button" class="button" onClick={() => switchTo('')}>
          Go on without a ticket
        </button>
      )}
    </Notice>
  )
}
