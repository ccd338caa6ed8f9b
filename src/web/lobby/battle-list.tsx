import type { VNode } from 'preact'
import type { LobbyPage } from '../../client/index.js'
import { MAX_LIVE } from '../../protocol/lobby.js'
import { Notice } from '../parts/notice.js'
import { Panel } from '../parts/panel.js'
import { EndedRow } from './ended-row.js'
import { LiveCard } from './live-card.js'

interface BattleListProps {
  readonly lobby: LobbyPage
  readonly search: string
  /** The feed is overdue or lost. */
  readonly stale: boolean
  readonly hrefOfPage: (page: number) => string
}

export function BattleList({ lobby, search, stale, hrefOfPage }: BattleListProps): VNode {
  const { battles, page, pages, partial, more } = lobby
  const live = battles.filter(({ status }) => status !== 'ended')
  const ended = battles.filter(({ status }) => status === 'ended')
  return (
    <div class="stack">
      {partial && (
        <p class="problem" role="alert">
          A database is away, so some battles are missing.
        </p>
      )}
      {live.length > 0 ? (
        <section class="cards" aria-label="Live battles">
          {live.map((battle) => (
            <LiveCard key={battle.id} battle={battle} stale={stale} />
          ))}
        </section>
      ) : (
        (ended.length === 0 || (page === 1 && !search)) && <NoBattles {...lobby} search={search} />
      )}
      {ended.length > 0 && (
        <Panel title="Recently ended">
          <ul class="ended-list">
            {ended.map((battle) => (
              <EndedRow key={battle.id} battle={battle} />
            ))}
          </ul>
        </Panel>
      )}
      {(pages > 1 || page > 1) && (
        <nav class="pages" aria-label="Pages">
          {Array.from({ length: pages }, (_, index) => index + 1).map((number) => (
            <a key={number} class="button" href={hrefOfPage(number)} aria-current={number === page && 'page'}>
              {number}
            </a>
          ))}
        </nav>
      )}
      {more && (
        <p class="nothing">
          More than {MAX_LIVE} battles are open. {search ? 'A longer search' : 'A search'} finds the rest.
        </p>
      )}
    </div>
  )
}

function NoBattles({ page, delayMs, search }: LobbyPage & { search: string }): VNode {
  if (page > 1) {
    return (
      <Notice icon="swords" title="Nothing on this page">
        <p>The list is shorter than this.</p>
      </Notice>
    )
  }
  return search ? (
    <Notice icon="search" title="Nothing found">
      <p>
        No open or recent battle matches “<bdi>{search}</bdi>”.
        {delayMs > 0 && ' This feed is delayed, so one may yet appear.'}
      </p>
    </Notice>
  ) : (
    <Notice icon="swords" title="No battle is being fought">
      <p>The next one appears here by itself.</p>
    </Notice>
  )
}
