import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { LobbyWatcher } from '../client/index.js'
import { SERVER } from './address.js'
import { BattlePage } from './battle/battle-page.js'
import { LobbyView } from './lobby/lobby-page.js'
import { useWatcher } from './use-watcher.js'

const ENDING_MS = 8000

/** For a wall: shows the busiest battle, stays for its ending, then moves on. */
export function FollowPage({ ticket }: { ticket?: string }): VNode {
  const feed = useWatcher(() => new LobbyWatcher({ url: SERVER, ticket }))
  const [current, setCurrent] = useState<string | null>(null)
  const active = (feed.watcher.lobby?.battles ?? []).filter(({ status }) => status === 'active')
  const [busiest] = active.toSorted((a, b) => (b.figures?.online ?? 0) - (a.figures?.online ?? 0))
  const isOver = !active.some(({ id }) => id === current)

  useEffect(() => {
    if (!isOver) return
    const timer = setTimeout(() => setCurrent(null), ENDING_MS)
    return () => clearTimeout(timer)
  }, [isOver])
  useEffect(() => {
    if (current === null && busiest) setCurrent(busiest.id)
  }, [current, busiest])

  if (current === null || feed.refusal) return <LobbyView feed={feed} ticket={ticket} following />
  return <BattlePage key={current} battle={current} ticket={ticket} following />
}
