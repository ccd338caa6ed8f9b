import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../../format.js'
import { path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { Field } from '../parts/field.js'
import { Loaded } from '../parts/page.js'
import { listItems } from '../wording.js'
import { amountOf, useInventory } from './inventory.js'

export function GrantDialog({ player }: { player: string }): VNode {
  const inventory = useInventory(player)
  const [item, setItem] = useState('')
  const [amount, setAmount] = useState(0)
  const isFilled = item !== '' && Number.isSafeInteger(amount) && amount > 0
  const items = [{ item, amount }]
  return (
    <ChangeDialog
      title={isFilled ? `Grant ${listItems(items)} to ${player}` : `Grant to ${player}`}
      verb="Grant"
      isReady={isFilled && inventory.data !== undefined}
      change={(reason) => ({
        method: 'POST',
        path: path`players/${player}/grants`,
        body: { items, reason },
        said: `Granted ${listItems(items)} to ${player}.`,
      })}
    >
      <div class="fields">
        <Field label="Item" required onInput={(event) => setItem(event.currentTarget.value.trim())} />
        <Field
          label="Amount"
          type="number"
          min={1}
          max={Number.MAX_SAFE_INTEGER}
          required
          onInput={(event) => setAmount(event.currentTarget.valueAsNumber)}
        />
      </div>
      {isFilled && (
        <Loaded reading={inventory}>
          {({ items }) => {
            const held = amountOf(items, item)
            return (
              <Effect>
                <li>
                  Their <bdi>{item}</bdi> goes from {count(held)} to <b>{count(held + amount)}</b>.
                </li>
                {held === 0 && <li>They hold none of it now, so check how the item is spelt.</li>}
                <li>It can be reversed only while they have not spent it.</li>
              </Effect>
            )
          }}
        </Loaded>
      )}
    </ChangeDialog>
  )
}
