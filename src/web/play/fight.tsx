import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { BattlePlayer, type Json } from '../../client/index.js'
import type { JoinTerms } from '../../protocol/dev.js'
import type { CooldownsView } from '../../rules/combat/field.js'
import { SERVER } from '../address.js'
import { isRaid, isWar } from '../battle/views.js'
import { words } from '../format.js'
import { Panel } from '../parts/panel.js'
import { useWatcher } from '../use-watcher.js'
import { ActionForms } from './action-forms.js'
import { askDev } from './dev-api.js'
import { type Exchange, Inspector } from './inspector.js'
import { Inventory } from './inventory.js'
import type { Claims } from './join-form.js'
import { Moves } from './moves.js'

const KEPT_EXCHANGES = 50

interface FightProps {
  readonly terms: JoinTerms
  readonly claims: Claims
  /** With the server's words, if it was the server that ended it. */
  onLeave(why?: string): void
}

export function Fight({ terms, claims, onLeave }: FightProps): VNode {
  const ticket = async (): Promise<string> => (await askDev<{ ticket: string }>('ticket', claims)).ticket
  const { watcher: client, refusal } = useWatcher(
    () =>
      new BattlePlayer<unknown, Json, Json, unknown>({
        url: SERVER,
        battle: claims.battle,
        ticket,
        encoding: 'json',
      }),
  )
  const [exchanges, setExchanges] = useState<readonly Exchange[]>([])
  const count = useRef(0)
  useEffect(() => {
    if (refusal) onLeave(`${refusal.message} (${refusal.code})`)
  }, [refusal, onLeave])

  const act = async (action: Json): Promise<void> => {
    const answer = await client.act(action).catch(({ code, message }) => ({ error: { code, message } }))
    const exchange = { key: count.current++, action, answer }
    setExchanges((earlier) => [exchange, ...earlier].slice(0, KEPT_EXCHANGES))
  }
  const { state: view, privateView, status, outcome, clock, player } = client
  const builtIn = terms.builtIn && (isRaid(view) || isWar(view))
  const aside = (
    <>
      {status !== 'live' && <span class="chip">{words(status)}</span>}
      <button type="button" class="button" onClick={() => onLeave()}>
        Leave
      </button>
    </>
  )
  return (
    <Panel title="Your fight" aside={aside}>
      {!outcome && builtIn && (
        <Moves
          {...{ view, player, act }}
          cooldowns={privateView as CooldownsView | null}
          timeMs={clock.timeMs}
          last={exchanges[0]}
        />
      )}
      {!outcome && !builtIn && player !== '' && <ActionForms schema={terms.action} act={act} />}
      <Inventory client={client} player={claims.sub} />
      {player !== '' && <Inspector {...{ exchanges, privateView }} open={!builtIn} />}
    </Panel>
  )
}
