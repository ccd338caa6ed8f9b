import type { VNode } from 'preact'
import { useAddress } from './address.js'
import { BattlePage } from './battle/battle-page.js'
import { LobbyPage } from './lobby/lobby-page.js'
import { Shell } from './parts/shell.js'
import { TicketForm } from './parts/ticket-form.js'
import { ReplayPage } from './replay/replay-page.js'
import { flawOf } from './ticket.js'
import { WallPage } from './wall/wall-page.js'

/** The keys give each battle and ticket a page of its own, so that nothing of the last one lingers. */
export function App(): VNode {
  const { battle, player, replay, position, follow, page, search, by, changingTicket, ticket } = useAddress()
  const flaw = flawOf(ticket)
  if (flaw || changingTicket) {
    return (
      <Shell title="Ticket">
        <TicketForm title="Use another ticket" problem={flaw} />
      </Shell>
    )
  }
  const key = JSON.stringify([battle, ticket])
  if (battle !== null && replay) return <ReplayPage key={key} {...{ battle, player, position, ticket }} />
  if (battle !== null) return <BattlePage key={key} {...{ battle, player, ticket }} />
  return follow ? (
    <WallPage key={key} ticket={ticket} />
  ) : (
    <LobbyPage key={key} {...{ page, search, by, ticket }} />
  )
}
