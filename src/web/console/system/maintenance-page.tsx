import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { MaintenanceState } from '../../../protocol/maintenance.js'
import { Notice } from '../../parts/notice.js'
import { Figure, Panel } from '../../parts/panel.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Field } from '../parts/field.js'
import { Callout, Heading, Incomplete, Link, Loaded, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo } from '../place.js'
import type { MaintenanceReport } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { isoOf, plural } from '../wording.js'
import { RecentChanges } from './log-page.js'

const BANNER_MS = 15_000

type Reported = { onDone(report: MaintenanceReport): void }

export function MaintenanceBanner(): VNode | null {
  const state = useRead<MaintenanceState>('maintenance', BANNER_MS).data
  if (!state?.active) return null
  return (
    <Callout>
      Battles are paused for{' '}
      <a class="link" href={linkTo('maintenance')}>
        maintenance
      </a>
      .
    </Callout>
  )
}

export function MaintenancePage(): VNode {
  const reading = useRead<MaintenanceState>('maintenance', LIVE_MS)
  const [report, setReport] = useState<MaintenanceReport>()
  const state = reading.data
  return (
    <>
      <Heading title="Maintenance" lead="Stop every battle’s clock while the game is down.">
        {state && (
          <DialogButton label={state.active ? 'Change the message' : 'Begin maintenance'}>
            <BeginDialog state={state} onDone={setReport} />
          </DialogButton>
        )}
        {(state?.active || report?.complete === false) && (
          <DialogButton label="End maintenance" look="primary">
            <EndDialog onDone={setReport} />
          </DialogButton>
        )}
      </Heading>
      <Loaded reading={reading}>{(state) => <State {...state} />}</Loaded>
      {report && <Report {...report} />}
      <RecentChanges text="/v1/maintenance/" />
    </>
  )
}

function State({ active, message, since, startsBefore, unavailableShards }: MaintenanceState): VNode {
  return (
    <Panel title="Now">
      <Incomplete shards={unavailableShards} />
      <Notice icon={active ? 'pause' : 'check'} title={active ? 'Maintenance is on' : 'No maintenance'}>
        {active ? (
          <dl class="figures facts">
            <Figure label="Since">
              <Time at={since} />
            </Figure>
            <Figure label="Players are told">{message ?? '–'}</Figure>
            {startsBefore && (
              <Figure label="For battles that start before">
                <Time at={startsBefore} />
              </Figure>
            )}
          </dl>
        ) : (
          <p>Battles run as usual.</p>
        )}
      </Notice>
    </Panel>
  )
}

function Report({ complete, changed, failed, unavailableShards }: MaintenanceReport): VNode {
  return (
    <Panel title="Your last order">
      <Incomplete shards={unavailableShards} />
      <Callout tone={complete ? 'good' : 'warn'}>
        It changed {plural(changed, 'battle')}. {!complete && 'It missed some, so give it again.'}
      </Callout>
      {failed.length > 0 && (
        <Rows
          rows={failed}
          empty=""
          columns={[
            ['Not reached', ({ battle }) => <Link to="battles" id={battle} />, 'text'],
            ['Why', ({ message }) => message, 'text'],
          ]}
        />
      )}
    </Panel>
  )
}

function BeginDialog({ state, onDone }: Reported & { state: MaintenanceState }): VNode {
  return (
    <ChangeDialog
      title={state.active ? 'Change the message' : 'Begin maintenance'}
      verb={state.active ? 'Change' : 'Pause every battle'}
      change={(reason, { message, before }) => ({
        method: 'POST',
        path: 'maintenance/pause',
        body: { reason, message, startsBefore: isoOf(before) ?? state.startsBefore ?? undefined },
        said: 'Maintenance is on.',
      })}
      onDone={onDone}
    >
      <Field label="Message to players" name="message" defaultValue={state.message ?? ''} required />
      {!state.active && (
        <Field
          label="Leave battles alone that start from"
          hint="Optional. They keep their scheduled start."
          name="before"
          type="datetime-local"
        />
      )}
      <Effect>
        <li>Every battle’s clock stops and its actions are refused, also in battles created meanwhile.</li>
        <li>Players get the message. They never see the reason.</li>
      </Effect>
    </ChangeDialog>
  )
}

function EndDialog({ onDone }: Reported): VNode {
  return (
    <ChangeDialog
      title="End maintenance"
      verb="Resume every battle"
      change={(reason) => ({
        method: 'POST',
        path: 'maintenance/resume',
        body: { reason },
        said: 'Maintenance is over.',
      })}
      onDone={onDone}
    >
      <Effect>
        <li>
          Clocks run on from where they stopped. A battle that staff paused on its own page stays paused.
        </li>
      </Effect>
    </ChangeDialog>
  )
}
