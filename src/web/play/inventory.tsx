import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { BattleWatcher } from '../../client/index.js'
import type { Item } from '../../protocol/values.js'
import { count } from '../format.js'
import { askDev } from './dev-api.js'

/** Costs and the API's grants change an inventory too, and no message tells of those. */
const REREAD_MS = 1000

const describe = ({ item, amount }: Item): string => `${count(amount)} ${item}`

export function Inventory({ client, player }: { client: Pick<BattleWatcher, 'on'>; player: string }): VNode {
  const [items, setItems] = useState<readonly Item[] | null>(null)
  const [prize, setPrize] = useState<readonly Item[] | null>(null)
  useEffect(() => client.on('granted', (grant) => setPrize(grant.items)), [client])
  useEffect(() => {
    // The page already says so when the node is away.
    const read = (): unknown =>
      askDev<{ items: Item[] }>('inventory', { player }).then(
        (reply) => setItems(reply.items),
        () => {},
      )
    const timer = setInterval(read, REREAD_MS)
    read()
    return () => clearInterval(timer)
  }, [player])
  return (
    <section class="play-inventory" aria-label="Your inventory">
      <span class="label">Your inventory</span>
      {items?.length === 0 && <span class="dim">Empty</span>}
      {items?.map((one) => (
        <bdi key={one.item} class="chip">
          {describe(one)}
        </bdi>
      ))}
      <strong aria-live="polite">{prize && `You won ${prize.map(describe).join(', ')}`}</strong>
    </section>
  )
}
