import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { MAX_DURATION_MS } from '../../../protocol/limits.js'
import { duration } from '../../format.js'
import { path } from '../api.js'
import { RulingDialog } from '../events/ruling-dialog.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Field } from '../parts/field.js'
import { Incomplete, Loaded } from '../parts/page.js'
import type { Overview } from '../replies.js'
import type { Change } from '../use-change.js'
import { listItems, plural, totalsOf } from '../wording.js'
import { takesOrders, useOverview } from './overview.js'

const MINUTE_MS = 60_000

export function order(battle: string, kind: string, said: string, more?: object): (reason: string) => Change {
  return (reason) => ({
    method: 'POST',
    path: path`battles/${battle}/${kind}`,
    body: { reason, ...more },
    said,
  })
}

/** The buttons for what this battle can be told now. */
export function Orders({ battle }: { battle: Overview }): VNode {
  const { id, status, event, eventIsOpen, pausedFor } = battle
  const isPaused = pausedFor.includes('operator')
  return (
    <>
      {takesOrders(battle) && (
        <>
          <DialogButton label={isPaused ? 'Resume' : 'Pause'} icon={isPaused ? 'play' : 'pause'}>
            {isPaused ? <ResumeDialog {...battle} /> : <PauseDialog {...battle} />}
          </DialogButton>
          <DialogButton label="Extend" icon="clock">
            <ExtendDialog {...battle} />
          </DialogButton>
          <DialogButton label="Cancel" icon="cross" look="danger">
            <EndDialog id={id} verb="Cancel" />
          </DialogButton>
        </>
      )}
      {status === 'parked' && (
        <DialogButton label="Void" icon="cross" look="danger">
          <EndDialog id={id} verb="Void" />
        </DialogButton>
      )}
      {event !== null && eventIsOpen && (
        <DialogButton label="Disqualify" icon="away">
          <RulingDialog event={event} action="disqualify" subject={{ kind: 'battle', id }} />
        </DialogButton>
      )}
    </>
  )
}

function PauseDialog({ id }: Overview): VNode {
  return (
    <ChangeDialog title={`Pause ${id}`} verb="Pause" change={order(id, 'pause', `Paused ${id}.`)}>
      <Effect>
        <li>Its clock stops and its actions are refused, until someone resumes it.</li>
      </Effect>
    </ChangeDialog>
  )
}

function ResumeDialog({ id, pausedFor }: Overview): VNode {
  return (
    <ChangeDialog title={`Resume ${id}`} verb="Resume" change={order(id, 'resume', `Resumed ${id}.`)}>
      <Effect>
        <li>
          Its clock runs on from where it stopped
          {pausedFor.includes('maintenance') && ', once the maintenance is over'}.
        </li>
      </Effect>
    </ChangeDialog>
  )
}

function ExtendDialog({ id, clock: { deadlineMs } }: Overview): VNode {
  const [minutes, setMinutes] = useState(0)
  const byMs = minutes * MINUTE_MS
  return (
    <ChangeDialog
      title={`Extend ${id}`}
      verb="Extend"
      isFinal
      isReady={minutes > 0}
      change={order(id, 'extend', `Extended ${id} by ${plural(minutes, 'minute')}.`, { byMs })}
    >
      <Field
        label="Minutes"
        type="number"
        min={1}
        max={Math.floor((MAX_DURATION_MS - deadlineMs) / MINUTE_MS)}
        required
        onInput={(event) => setMinutes(event.currentTarget.valueAsNumber)}
      />
      {minutes > 0 && (
        <Effect>
          <li>
            Its time limit goes from {duration(deadlineMs)} to <b>{duration(deadlineMs + byMs)}</b>.
          </li>
        </Effect>
      )}
    </ChangeDialog>
  )
}

function EndDialog({ id, verb }: { id: string; verb: 'Cancel' | 'Void' }): VNode {
  const reading = useOverview(id)
  return (
    <ChangeDialog
      title={`${verb} ${id}`}
      verb={`${verb} the battle`}
      isFinal
      isReady={reading.data !== undefined}
      change={order(id, verb.toLowerCase(), `${verb === 'Void' ? 'Voided' : 'Cancelled'} ${id}.`)}
    >
      <Loaded reading={reading}>
        {({ participants, event, unavailableShards }) => {
          const payers = participants.filter(({ costs }) => costs.length > 0)
          const costs = listItems(totalsOf(payers.flatMap(({ costs }) => costs)))
          return (
            <>
              <Incomplete shards={unavailableShards} />
              <Effect>
                <li>
                  It ends now for <b>{plural(participants.length, 'player')}</b>, with no winner and no
                  rewards.
                </li>
                {payers.length > 0 ? (
                  <li>
                    Its costs go back to {plural(payers.length, 'player')}: <b>{costs}</b>.
                  </li>
                ) : (
                  <li>There are no costs to return.</li>
                )}
                {event !== null && (
                  <li>
                    It adds nothing to the event <bdi>{event}</bdi>.
                  </li>
                )}
              </Effect>
            </>
          )
        }}
      </Loaded>
    </ChangeDialog>
  )
}
