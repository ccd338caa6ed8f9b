import type { LobbyBattle } from '../../client/index.js'
import type { ActivityTracker } from '../../protocol/activity.js'

/** The next battle for a wall: one where players act, then one of another mode than the last, then the fullest. */
export function chooseFight(
  battles: readonly LobbyBattle[],
  last: LobbyBattle | null,
  activity: ActivityTracker,
): LobbyBattle | undefined {
  const now = performance.now()
  const fought = ({ id }: LobbyBattle): number => Number(activity.isRecent(id, now))
  const fresh = ({ rules }: LobbyBattle): number => Number(rules !== last?.rules)
  const online = ({ figures }: LobbyBattle): number => figures?.online ?? 0
  return battles
    .filter(({ id, waiting }) => id !== last?.id && !waiting)
    .sort((a, b) => fought(b) - fought(a) || fresh(b) - fresh(a) || online(b) - online(a))[0]
}
