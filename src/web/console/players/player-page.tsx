import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { path, query } from '../api.js'
import { BattleRows } from '../battles/battle-rows.js'
import { DialogButton } from '../parts/dialog.js'
import { Heading, Loaded } from '../parts/page.js'
import { Paged, Rows } from '../parts/rows.js'
import type { Place } from '../place.js'
import type { BattleList, Found } from '../replies.js'
import { useRead } from '../use-read.js'
import { EraseDialog, ErasureNote } from './erasure.js'
import { GrantDialog } from './grant-dialog.js'
import { useInventory } from './inventory.js'
import { Ledger } from './ledger.js'
import { Verdicts } from './verdicts.js'

export function PlayerPage({ id, place }: { id: string; place: Place }): VNode {
  const inventory = useInventory(id)
  const name = useRead<Found['players'][number]>(path`players/${id}`).data?.name
  return (
    <>
      <Heading title={name ?? id} eyebrow={<>Player {name && name !== id && <bdi class="id">{id}</bdi>}</>}>
        <DialogButton label="Grant" icon="gift" look="primary">
          <GrantDialog player={id} />
        </DialogButton>
        <DialogButton label="Erase" needs="admin" look="danger">
          <EraseDialog player={id} />
        </DialogButton>
      </Heading>
      <ErasureNote player={id} />
      <div class="with-side">
        <Verdicts player={id} place={place} />
        <Panel title="Inventory">
          <Loaded reading={inventory}>
            {({ items }) => (
              <Rows
                rows={items}
                empty="No items."
                columns={[
                  ['Item', ({ item }) => item, 'text'],
                  ['Amount', ({ amount }) => count(amount), 'number'],
                ]}
              />
            )}
          </Loaded>
        </Panel>
      </div>
      <Ledger player={id} />
      <Panel title="Battles">
        <Paged<BattleList> path={path`players/${id}/battles` + query({ limit: 10 })}>
          {(list) => <BattleRows {...list} empty="No battles." explainFor={id} />}
        </Paged>
      </Panel>
    </>
  )
}
