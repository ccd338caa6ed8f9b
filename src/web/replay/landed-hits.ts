import type { Hit } from '../../rules/combat/hits.js'
import { isRaid, isWar } from '../battle/views.js'

/** Those of the final view's last hits that an earlier view has taken. A target's HP only falls, so it tells. */
export function landedHits(finalView: unknown, view: unknown): Hit[] {
  if (isRaid(finalView) && isRaid(view)) return finalView.lastHits.filter((hit) => view.hp <= hit?.hpAfter)
  if (!isWar(finalView) || !isWar(view)) return []
  return finalView.lastHits.filter((hit) => {
    const team = finalView.players.find((player) => player?.id === hit?.player)?.team
    return view.teams.some((target) => target?.id !== team && target?.hp <= hit?.hpAfter)
  })
}
