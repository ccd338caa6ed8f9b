import type { VNode } from 'preact'
import { useCallback, useEffect, useState } from 'preact/hooks'
import { type LobbyBattle, LobbyWatcher } from '../../client/index.js'
import { ActivityTracker } from '../../protocol/activity.js'
import { SERVER } from '../address.js'
import { BattlePage } from '../battle/battle-page.js'
import { LobbyPage } from '../lobby/lobby-page.js'
import { useWatcher } from '../use-watcher.js'
import { chooseFight } from './choose-fight.js'
import type { Lull } from './use-lull.js'

/** Shows a battle that is being fought, stays for its ending, and moves on. With no fight it shows the lobby. */
export function WallPage({ ticket }: { ticket?: string }): VNode {
  const { watcher, refusal } = useWatcher(() => new LobbyWatcher({ url: SERVER, ticket, fought: true }))
  const [activity] = useState(() => new ActivityTracker())
  const [shown, setShown] = useState<{ battle: LobbyBattle; lull: Lull } | null>(null)
  useEffect(
    () => watcher.on('lobby', ({ battles }) => activity.observe(battles, performance.now())),
    [watcher, activity],
  )
  // The battle's own feed says when to leave, since busier battles can push it off the list.
  const onLull = useCallback((lull: Lull) => setShown((before) => before && { ...before, lull }), [])

  const next = chooseFight(watcher.lobby?.battles ?? [], shown?.battle ?? null, activity)
  useEffect(() => {
    if (shown?.lull === null) return
    if (next) setShown({ battle: next, lull: null })
    else if (shown?.lull === 'over') setShown(null)
  }, [shown, next])

  if (!shown || refusal) return <LobbyPage ticket={ticket} onWall />
  return (
    <BattlePage
      key={shown.battle.id}
      battle={shown.battle.id}
      player={null}
      ticket={ticket}
      onLull={onLull}
    />
  )
}
