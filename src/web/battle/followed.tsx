import type { VNode } from 'preact'
import { amendAddress } from '../address.js'
import { count, words } from '../format.js'
import { Figure } from '../parts/panel.js'
import { describeFighter } from './fighters.js'
import type { Scene } from './scene.js'
import { standingsOf } from './standings.js'
import { isRaid, isWar } from './views.js'

/** The player whom the address names, above all else. */
export function Followed(scene: Scene): VNode | null {
  const { followed, view, over } = scene
  if (followed === null) return null
  const { players, by } = standingsOf(scene)
  const player = players.find(({ id }) => id === followed)
  const fighter = isRaid(view) || isWar(view) ? view.players.find((one) => one?.id === followed) : undefined
  const ranked = players.filter(({ rank }) => rank !== null).length
  const absent = over ? 'Was not in this battle' : 'Has not joined yet'
  const state = !player
    ? absent
    : player.kicked
      ? 'Removed by an operator'
      : fighter && !over && describeFighter(fighter, scene)
  return (
    <section class="panel followed" aria-label="Following">
      <div class="followed-who">
        <span class="label">Following</span>
        <h2>
          <bdi>{player?.name ?? followed}</bdi>
        </h2>
        {state && <p class="dim">{state}</p>}
      </div>
      {player?.rank && (
        <dl class="figures">
          <Figure label="Rank">
            {count(player.rank)} <span class="dim">of {count(ranked)}</span>
          </Figure>
          <Figure label={by ? words(by) : 'Contribution'}>{count(player.contribution ?? 0)}</Figure>
        </dl>
      )}
      <button type="button" class="button" onClick={() => amendAddress({ player: null })}>
        Stop following
      </button>
    </section>
  )
}
