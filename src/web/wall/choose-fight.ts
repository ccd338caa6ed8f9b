import type { LobbyBattle } from '../../client/index.js'
import type { HitTracker } from '../../protocol/hits.js'

/** The next battle for a wall: one where hits land, then one of another mode than the last, then the fullest. */
export function chooseFight(
  battles: readonly LobbyBattle[],
  last: LobbyBattle | null,
  hits: HitTracker,
): LobbyBattle | undefined {
  const now = performance.now()
  const hit = ({ id }: LobbyBattle): number => Number(hits.isRecent(id, now))
  const fresh = ({ rules }: LobbyBattle): number => Number(rules !== last?.rules)
  const online = ({ figures }: LobbyBattle): number => figures?.online ?? 0
  return battles
    .filter(({ id, waiting }) => id !== last?.id && !waiting)
    .sort((a, b) => hit(b) - hit(a) || fresh(b) - fresh(a) || online(b) - online(a))[0]
}
