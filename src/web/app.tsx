import type { VNode } from 'preact'
import { useAddress } from './address.js'
import { BattlePage } from './battle/battle-page.js'
import { ReplayPage } from './battle/replay-page.js'
import { FollowPage } from './follow-page.js'
import { LobbyPage } from './lobby/lobby-page.js'

/** The keys give each address a page of its own, so that nothing of the last one lingers. */
export function App(): VNode {
  const { battle, replay, follow, page, ticket } = useAddress()
  const key = JSON.stringify([battle, page, ticket])
  if (battle !== null && replay) return <ReplayPage key={key} battle={battle} ticket={ticket} />
  if (battle !== null) return <BattlePage key={key} battle={battle} ticket={ticket} />
  return follow ? (
    <FollowPage key={key} ticket={ticket} />
  ) : (
    <LobbyPage key={key} page={page} ticket={ticket} />
  )
}
