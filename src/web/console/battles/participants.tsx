import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Incomplete, Named, Pill } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { Overview } from '../replies.js'
import { listItems } from '../wording.js'
import { order } from './orders.js'
import { takesOrders } from './overview.js'

type Participant = Overview['participants'][number]

const FEW = 12

export function Participants({ battle }: { battle: Overview }): VNode {
  const { id, participants, outcome, unavailableShards } = battle
  const [text, setText] = useState('')
  const matches = ({ id, name }: Participant): boolean => `${id}\n${name ?? ''}`.toLowerCase().includes(text)
  const kick = (player: Participant): VNode | false =>
    player.presence !== 'kicked' && (
      <DialogButton label="Kick" about={player.id} look="small">
        <KickDialog battle={id} player={player} />
      </DialogButton>
    )
  return (
    <Panel
      title="Players"
      aside={
        participants.length > FEW && (
          <input
            type="search"
            aria-label="Find a player"
            placeholder="Find a player"
            onInput={(event) => setText(event.currentTarget.value.trim().toLowerCase())}
          />
        )
      }
    >
      <Incomplete shards={unavailableShards} />
      <Rows
        rows={participants.filter(matches)}
        empty="Nobody."
        columns={[
          outcome !== null && ['Rank', ({ award }) => award?.rank ?? '–'],
          ['Player', ({ id, name }) => <Named to="players" id={id} name={name} />, 'text'],
          ['Team', ({ team }) => team, 'text'],
          takesOrders(battle) && ['Status', ({ presence }) => <Presence presence={presence} />],
          outcome !== null && ['Contribution', ({ award }) => count(award?.contribution ?? 0), 'number'],
          outcome !== null && ['Rewards', ({ award }) => listItems(award?.grants ?? []) || '–', 'text'],
          ['Costs paid', ({ costs }) => listItems(costs), 'text'],
          takesOrders(battle) && ['Kick', kick, 'action'],
        ]}
      />
    </Panel>
  )
}

function Presence({ presence }: Pick<Participant, 'presence'>): VNode {
  const tone = presence === 'online' ? 'good' : presence === 'kicked' ? 'bad' : 'plain'
  return <Pill tone={tone}>{presence === 'invited' ? 'Not joined' : presence}</Pill>
}

function KickDialog({ battle, player: { id, name } }: { battle: string; player: Participant }): VNode {
  return (
    <ChangeDialog
      title={`Kick ${id} from ${battle}`}
      verb="Kick"
      isFinal
      change={order(battle, 'kick', `Kicked ${id}.`, { player: id })}
    >
      <Effect>
        <li>
          <b>
            <bdi>{name ?? id}</bdi>
          </b>{' '}
          is put out of this battle, and can’t come back.
        </li>
        <li>They get no rank and no reward from it. What their hits did stays.</li>
      </Effect>
    </ChangeDialog>
  )
}
