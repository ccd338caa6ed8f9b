import type { VNode } from 'preact'
import { count, words } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { path, query } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Amount, Link, Loaded, Pill, Time } from '../parts/page.js'
import { Paged, Rows } from '../parts/rows.js'
import type { View } from '../place.js'
import type { LedgerPage } from '../replies.js'
import { amountOf, useInventory } from './inventory.js'

type Entry = LedgerPage['entries'][number]

const IRREVERSIBLE = ['reversal', 'correction', 'cost', 'refund']
const SOURCES: Readonly<Record<string, readonly [label: string, view: View]>> = {
  battle: ['Reward from', 'battles'],
  cost: ['Cost of', 'battles'],
  refund: ['Refund from', 'battles'],
  rank: ['Rank in', 'events'],
  guild_rank: ['Guild’s rank in', 'events'],
  correction: ['Correction of', 'battles'],
}

export function Ledger({ player }: { player: string }): VNode {
  return (
    <Panel title="Ledger">
      <Paged<LedgerPage> path={path`players/${player}/ledger` + query({ limit: 15 })}>
        {({ entries }) => (
          <Rows
            rows={entries}
            empty="Nothing has been paid or taken."
            columns={[
              ['Entry', ({ entry }) => entry],
              ['When', ({ createdAt }) => <Time at={createdAt} />],
              ['Amount', ({ amount }) => <Amount value={amount} />, 'number'],
              ['Item', ({ item }) => item, 'text'],
              ['Source', ({ source }) => <Source {...source} />, 'text'],
              ['Reason', ({ reason }) => reason, 'text'],
              ['Reversal', (entry) => <Reversal player={player} entry={entry} />, 'action'],
            ]}
          />
        )}
      </Paged>
    </Panel>
  )
}

function Source({ kind, id }: Entry['source']): VNode {
  const unlinked = { reversal: `Reversal of entry ${id}`, compensation: `Compensation ${id}` }[kind]
  const [label, view] = SOURCES[kind] ?? [unlinked ?? words(kind)]
  if (!view) return <>{label}</>
  return (
    <>
      {label} <Link to={view} id={id} />
    </>
  )
}

function Reversal({ player, entry }: { player: string; entry: Entry }): VNode | null {
  if (entry.reversedBy !== null) return <Pill>Reversed by {entry.reversedBy}</Pill>
  if (IRREVERSIBLE.includes(entry.source.kind)) return null
  return (
    <DialogButton label="Reverse" about={`entry ${entry.entry}`} look="small">
      <ReverseDialog player={player} {...entry} />
    </DialogButton>
  )
}

function ReverseDialog({ player, entry, item, amount }: Entry & { player: string }): VNode {
  const inventory = useInventory(player)
  return (
    <ChangeDialog
      title={`Reverse entry ${entry} of ${player}`}
      verb="Reverse"
      isFinal
      isReady={inventory.data !== undefined}
      change={(reason) => ({
        method: 'PUT',
        path: path`players/${player}/ledger/${entry}/reversal`,
        body: { reason },
        said: `Reversed entry ${entry} of ${player}.`,
      })}
    >
      <Loaded reading={inventory}>
        {({ items }) => {
          const held = amountOf(items, item)
          return (
            <Effect>
              <li>
                A new entry {amount > 0 ? 'takes back' : 'gives back'} {count(Math.abs(amount))}{' '}
                <bdi>{item}</bdi>.
              </li>
              {held >= amount ? (
                <li>
                  What they hold goes from {count(held)} to <b>{count(held - amount)}</b>.
                </li>
              ) : (
                <li>
                  <b>They hold only {count(held)}</b>, so this will be refused, unless the game keeps the item
                  in its own books.
                </li>
              )}
            </Effect>
          )
        }}
      </Loaded>
    </ChangeDialog>
  )
}
