import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { fetchReplay, LasthitError, type Replay } from '../../client/index.js'
import { type Address, hrefOf, SERVER } from '../address.js'
import type { BattleProps } from '../battle/battle-page.js'
import { titleOf } from '../battle/views.js'
import { Notice } from '../parts/notice.js'
import { Shell } from '../parts/shell.js'
import { Trouble } from '../parts/trouble.js'
import { ReplayPlayer } from './replay-player.js'

const FINAL = ['log_pruned', 'battle_void', 'battle_not_found']

export function ReplayPage({
  battle,
  player,
  position,
  ticket,
}: BattleProps & Pick<Address, 'position'>): VNode {
  const [loaded, setLoaded] = useState<Replay | LasthitError | null>(null)
  const isLoading = loaded === null
  useEffect(() => {
    if (!isLoading) return
    const abort = new AbortController()
    fetchReplay({ url: SERVER, battle, ticket, signal: abort.signal }).then(setLoaded, (error) =>
      setLoaded(
        error instanceof LasthitError ? error : new LasthitError('unavailable', 'It does not answer.'),
      ),
    )
    return () => abort.abort()
  }, [battle, ticket, isLoading])

  const replay = loaded instanceof LasthitError ? null : loaded
  return (
    <Shell
      title={`Replay of ${titleOf(replay?.frames[0]?.state, battle)}`}
      back={{ href: hrefOf({ battle, player }), label: 'Back to the battle' }}
    >
      {isLoading && <Notice icon="clock" title="Making the replay…" />}
      {replay && <ReplayPlayer {...{ battle, player, position, replay }} />}
      {loaded instanceof LasthitError && (
        <Trouble error={loaded}>
          {!FINAL.includes(loaded.code) && (
            <button type="button" class="button" onClick={() => setLoaded(null)}>
              Try again
            </button>
          )}
        </Trouble>
      )}
    </Shell>
  )
}
