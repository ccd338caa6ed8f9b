import type { VNode } from 'preact'
import { type LobbyPage as Listed, type LobbyBattle, LobbyWatcher } from '../../client/index.js'
import { hrefOf, SERVER } from '../address.js'
import { Icon } from '../parts/icon.js'
import { Notice } from '../parts/notice.js'
import { Panel } from '../parts/panel.js'
import { NoFeed, Shell } from '../parts/shell.js'
import { useWatcher, type Watched } from '../use-watcher.js'
import { EndedRow, LiveCard } from './cards.js'
import { League } from './league.js'
import { Rankings } from './rankings.js'

export function LobbyPage({ page, ticket }: { page: number; ticket?: string }): VNode {
  return (
    <LobbyView feed={useWatcher(() => new LobbyWatcher({ url: SERVER, ticket, page }))} ticket={ticket} />
  )
}

interface LobbyViewProps {
  readonly feed: Watched<LobbyWatcher>
  readonly ticket?: string
  readonly following?: boolean
}

export function LobbyView({ feed, ticket, following }: LobbyViewProps): VNode {
  const { lobby } = feed.watcher
  return (
    <Shell title="Battles" feed={feed} delayMs={lobby?.delayMs} following={following}>
      {lobby && !feed.refusal ? (
        <Lobby lobby={lobby} leagues={feed.watcher.leagues} following={following} />
      ) : (
        <NoFeed feed={feed} ticket={ticket} />
      )}
    </Shell>
  )
}

function Lobby({
  lobby,
  leagues,
  following,
}: {
  lobby: Listed
  leagues: LobbyWatcher['leagues']
  following?: boolean
}): VNode {
  const { battles, rankings, page, pages, partial } = lobby
  const live = battles.filter(({ status }) => status !== 'ended')
  const ended = battles.filter(({ status }) => status === 'ended')
  return (
    <>
      <div class="heading">
        <h1>Battles</h1>
        <a class="button" href={following ? hrefOf() : hrefOf({ follow: 1 })}>
          <Icon name="screen" />
          {following ? 'Leave wall mode' : 'Wall mode'}
        </a>
      </div>
      {partial && (
        <p class="problem" role="alert">
          A database is away, so some battles are missing.
        </p>
      )}
      {leagues.map((league) => (
        <League key={league.event} league={league} />
      ))}
      <div class={rankings.length > 0 ? 'lobby with-rankings' : 'lobby'}>
        <div class="stack">
          {live.length > 0 && (
            <section class="cards" aria-label="Live battles">
              {live.map((battle) => (
                <LiveCard key={battle.id} battle={battle} />
              ))}
            </section>
          )}
          {live.length === 0 && (page === 1 || ended.length === 0) && (
            <Notice icon="swords" title={page === 1 ? 'No battle is being fought' : 'Nothing on this page'}>
              <p>{page === 1 ? 'The next one appears here by itself.' : 'The list is shorter than this.'}</p>
            </Notice>
          )}
          {ended.length > 0 && <Ended battles={ended} />}
          {(pages > 1 || page > 1) && (
            <nav class="pages" aria-label="Pages">
              {Array.from({ length: pages }, (_, index) => index + 1).map((number) => (
                <a
                  key={number}
                  class="button"
                  href={hrefOf({ page: number })}
                  aria-current={number === page && 'page'}
                >
                  {number}
                </a>
              ))}
            </nav>
          )}
        </div>
        {rankings.length > 0 && <Rankings rankings={rankings} />}
      </div>
    </>
  )
}

function Ended({ battles }: { battles: readonly LobbyBattle[] }): VNode {
  return (
    <Panel title="Recently ended">
      <ul class="ended-list">
        {battles.map((battle) => (
          <EndedRow key={battle.id} battle={battle} />
        ))}
      </ul>
    </Panel>
  )
}
