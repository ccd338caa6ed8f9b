import type { VNode } from 'preact'
import { LobbyWatcher } from '../../client/index.js'
import type { SearchField } from '../../protocol/lobby.js'
import { hrefOf, SERVER } from '../address.js'
import { Icon } from '../parts/icon.js'
import { Shell } from '../parts/shell.js'
import { NoFeed } from '../parts/trouble.js'
import { useWatcher } from '../use-watcher.js'
import { BattleList } from './battle-list.js'
import { useKeptPlace } from './place.js'
import { Rankings } from './rankings.js'
import { SearchBox } from './search-box.js'

interface LobbyPageProps {
  readonly page?: number
  readonly search?: string
  readonly by?: SearchField
  readonly ticket?: string
  /** It stands in for a wall that has no fight to show. */
  readonly onWall?: boolean
}

export function LobbyPage({ page = 1, search = '', by, ticket, onWall }: LobbyPageProps): VNode {
  const feed = useWatcher(
    () => new LobbyWatcher({ url: SERVER, ticket, page, search, by }),
    [page, search, by],
  )
  const { lobby, status } = feed.watcher
  const hrefOfPage = (number: number): string => hrefOf({ search, by, page: number > 1 ? number : null })
  useKeptPlace(lobby && !onWall ? hrefOfPage(page) : null)
  return (
    <Shell title="Battles" feed={feed} delayMs={lobby?.delayMs} onWall={onWall}>
      {!feed.refusal && (
        <div class="heading lobby-heading">
          <h1>Battles</h1>
          {!onWall && <SearchBox search={search} by={by} />}
          <a class="button" href={onWall ? hrefOf() : hrefOf({ follow: 1 })}>
            <Icon name="screen" />
            {onWall ? 'Leave wall mode' : 'Wall mode'}
          </a>
        </div>
      )}
      {lobby && !feed.refusal ? (
        <div class={lobby.rankings.length > 0 ? 'lobby with-rankings' : 'lobby'}>
          <BattleList {...{ lobby, search, hrefOfPage }} stale={status !== 'live'} />
          {lobby.rankings.length > 0 && <Rankings rankings={lobby.rankings} />}
        </div>
      ) : (
        <NoFeed feed={feed} />
      )}
    </Shell>
  )
}
