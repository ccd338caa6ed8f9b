import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { Field } from '../parts/field.js'
import { Callout, Link, Loaded, Time } from '../parts/page.js'
import type { Erasure } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { plural } from '../wording.js'

const MAX_LINKS = 5

export function ErasureNote({ player }: { player: string }): VNode | null {
  const address = path`players/${player}/erasure`
  const first = useRead<Erasure>(address).data
  const erasure = useRead<Erasure>(first?.status === 'hidden' ? address : null, LIVE_MS).data ?? first
  if (!erasure || erasure.status === 'none') return null
  const { status, requestedAt, erasedAt, battlesLeft, waitingFor } = erasure
  if (status === 'erased') {
    return (
      <Callout tone="good">
        This player’s name and stats were erased from every table at <Time at={erasedAt} />.
      </Callout>
    )
  }
  return (
    <Callout>
      This player’s name and stats have been hidden since <Time at={requestedAt} />, and are being erased from
      the tables. {battlesLeft > 0 && `${plural(battlesLeft, 'battle')} to go. `}
      {waitingFor.length > 0 && 'These must end first:'}
      {waitingFor.slice(0, MAX_LINKS).map(({ battle }) => (
        <span key={battle}>
          {' '}
          <Link to="battles" id={battle} />
        </span>
      ))}
    </Callout>
  )
}

export function EraseDialog({ player }: { player: string }): VNode {
  const reading = useRead<Erasure>(path`players/${player}/erasure`, LIVE_MS)
  const [typed, setTyped] = useState('')
  return (
    <ChangeDialog
      title={`Erase ${player}`}
      verb="Erase"
      isFinal
      isReady={reading.data !== undefined && typed === player}
      change={(reason) => ({
        method: 'POST',
        path: path`players/${player}/erasure`,
        body: { reason },
        said: `Erasing ${player}.`,
      })}
      reasonHint="It stays in the staff log for good, so leave the player’s name out."
    >
      <Loaded reading={reading}>
        {({ battles, replays, waitingFor }) => (
          <Effect>
            <li>
              Their name and stats vanish at once from every page and feed, and then from the records of{' '}
              <b>{plural(battles, 'battle')}</b>.
            </li>
            {replays > 0 && (
              <li>
                Everyone loses <b>{plural(replays, 'replay')}</b> that this player is in.
              </li>
            )}
            {waitingFor.length > 0 && <li>It waits for {plural(waitingFor.length, 'battle')} to end.</li>}
            <li>Their items, ledger and ranks stay, under the ID. Other players keep their rewards.</li>
          </Effect>
        )}
      </Loaded>
      <Field
        label="Type the player’s ID to confirm"
        required
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </ChangeDialog>
  )
}
