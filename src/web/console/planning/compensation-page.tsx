import type { VNode } from 'preact'
import { Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { Heading, Loaded, Pill, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo, type Place } from '../place.js'
import type { GiftRun, GiftRunList } from '../replies.js'
import { useMay } from '../session.js'
import { useRead } from '../use-read.js'
import { CompensationUpload } from './compensation-upload.js'
import { FaultList } from './faults.js'
import { PROGRESS_MS, Progress } from './progress.js'

type Run = GiftRunList['runs'][number]

const TONES = { paying: 'warn', paid: 'good', incomplete: 'bad' } as const

export function CompensationPage({ place: { batch, digest } }: { place: Place }): VNode {
  const list = useRead<GiftRunList>('compensations', PROGRESS_MS)
  const run = useRead<GiftRun>(batch && digest ? path`compensations/${batch}/runs/${digest}` : null)
  const whoIsUnpaid = ({ batch, digest, faultCount }: Run): VNode | false =>
    faultCount > 0 && (
      <a class="button small" href={linkTo('compensation', { batch, digest })}>
        Who is not paid
      </a>
    )
  return (
    <>
      <Heading
        title="Compensation"
        lead="Give items to many players from a file. A batch pays each row once."
      />
      {useMay('operator') && <CompensationUpload />}
      {batch && digest && run.data?.faultCount !== 0 && (
        <Panel title={`Not paid by ${batch}`}>
          <Loaded reading={run}>
            {(run) => (
              <FaultList {...run} advice="Mend the cause, then pay the same file under the same name." />
            )}
          </Loaded>
        </Panel>
      )}
      <Panel title="Payments">
        <Loaded reading={list}>
          {({ runs }) => (
            <Rows
              rows={runs}
              empty="Nothing has been paid from the console."
              columns={[
                ['Batch', ({ batch }) => batch, 'text'],
                ['Status', ({ status }) => <Pill tone={TONES[status]}>{status}</Pill>],
                [
                  'Progress',
                  (run) => (
                    <Progress
                      done={run.playersDone}
                      of={run.players}
                      what={run.faultCount > 0 ? 'players tried' : 'players'}
                      isFinished={run.status === 'paid'}
                    />
                  ),
                ],
                ['Started', ({ startedAt }) => <Time at={startedAt} />],
                ['By', ({ startedBy }) => startedBy, 'text'],
                ['Faults', whoIsUnpaid, 'action'],
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </>
  )
}
