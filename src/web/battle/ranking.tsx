import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { RosterEntry } from '../../client/index.js'
import { amendAddress } from '../address.js'
import { count, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import { SideMark } from '../parts/leaders.js'
import { Panel } from '../parts/panel.js'
import type { Scene } from './scene.js'
import { standingsOf } from './standings.js'
import { sidesIn } from './views.js'

function folded(text: string): string {
  return text.normalize('NFKC').toLowerCase()
}

/** The best few, and whoever is followed. Anyone else can be searched for, or found in the whole list. */
export function Ranking({ scene, title, top }: { scene: Scene; title: string; top: number }): VNode {
  const { roster, view, over, followed } = scene
  const [search, setSearch] = useState('')
  const [showsAll, setShowsAll] = useState(false)
  const { players, by } = useMemo(() => standingsOf({ roster, view, over }), [roster, view, over])
  const wanted = folded(search.trim())
  // A thousand rows are drawn when the battle changes, and not with each turn of the clock.
  const rows = useMemo(() => {
    const sides = sidesIn(view)
    const best = Math.max(0, ...players.map(({ contribution }) => contribution ?? 0))
    const isShown = ({ id, name }: RosterEntry, index: number): boolean =>
      wanted
        ? [name, id].some((text) => folded(text).includes(wanted))
        : showsAll || index < top || id === followed
    return players
      .filter(isShown)
      .map((player) => (
        <Row
          key={player.id}
          {...{ player, best }}
          side={sides.get(player.id)}
          isFollowed={player.id === followed}
        />
      ))
  }, [players, view, wanted, showsAll, top, followed])
  return (
    <Panel title={title} aside={by && `By ${words(by).toLowerCase()}`}>
      {players.length > top && (
        <input
          type="search"
          aria-label="Find a player"
          placeholder="Find a player"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      {rows.length === 0 ? (
        <p class="nothing">{wanted ? 'Nobody here has that name.' : 'Nobody has joined.'}</p>
      ) : (
        <ol class={showsAll || wanted ? 'leaders ranking long' : 'leaders ranking'}>{rows}</ol>
      )}
      {players.length > top && !wanted && (
        <button type="button" class="button" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? `Show the top ${top}` : `Show all ${count(players.length)}`}
        </button>
      )}
    </Panel>
  )
}

interface RowProps {
  readonly player: RosterEntry
  readonly best: number
  readonly side?: number
  readonly isFollowed: boolean
}

function Row({ player: { id, name, rank, contribution, kicked }, best, side, isFollowed }: RowProps): VNode {
  return (
    <li class={side === undefined ? undefined : `side-${side}`}>
      <button
        type="button"
        class="leader"
        title={isFollowed ? 'Stop following' : `Follow ${name}`}
        aria-pressed={isFollowed}
        onClick={() => amendAddress({ player: isFollowed ? null : id })}
      >
        <span class={rank !== null && rank <= 3 ? 'rank podium' : 'rank'}>{rank ?? '–'}</span>
        <span class="name">
          <SideMark side={side} />
          <bdi>{name}</bdi>
        </span>
        {contribution === null ? (
          <span class="dim">{kicked && 'Removed'}</span>
        ) : (
          <span class="total">{count(contribution)}</span>
        )}
        <Bar value={contribution ?? 0} max={best} />
      </button>
    </li>
  )
}
