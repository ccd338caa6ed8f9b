import type { VNode } from 'preact'
import { useCallback, useEffect, useState } from 'preact/hooks'
import { type LobbyBattle, LobbyWatcher } from '../client/index.js'
import { SERVER } from './address.js'
import { BattlePage } from './battle/battle-page.js'
import { LobbyView } from './lobby/lobby-page.js'
import { useWatcher } from './use-watcher.js'

/** For a wall: shows the busiest battle, stays for its ending, then moves on, to another mode if it can. */
export function FollowPage({ ticket }: { ticket?: string }): VNode {
  const feed = useWatcher(() => new LobbyWatcher({ url: SERVER, ticket }))
  const [current, setCurrent] = useState<string | null>(null)
  const active = (feed.watcher.lobby?.battles ?? []).filter(({ status }) => status === 'active')
  const [lastRules, setLastRules] = useState('')
  const online = ({ figures }: LobbyBattle): number => figures?.online ?? 0
  const isChange = (battle: LobbyBattle): number => Number(battle.rules !== lastRules && online(battle) > 0)
  const [next] = active.toSorted((a, b) => isChange(b) - isChange(a) || online(b) - online(a))
  // The battle's own feed says when, since newer battles can push it off the lobby's page.
  const moveOn = useCallback(() => setCurrent(null), [])

  useEffect(() => {
    if (current !== null || !next) return
    setCurrent(next.id)
    setLastRules(next.rules)
  }, [current, next])

  if (current === null || feed.refusal) return <LobbyView feed={feed} ticket={ticket} following />
  return <BattlePage key={current} battle={current} ticket={ticket} onDone={moveOn} />
}
