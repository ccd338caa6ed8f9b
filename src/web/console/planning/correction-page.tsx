import type { VNode } from 'preact'
import { Figure, Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { Download } from '../parts/download.js'
import { Heading, Loaded, Pill, Time } from '../parts/page.js'
import type { CorrectionList, CorrectionReport } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { Differences } from './differences.js'
import { Progress } from './progress.js'

type Correction = CorrectionList['corrections'][number]

const STATUSES = {
  correcting: ['Correcting', 'warn'],
  waiting: ['Waits for open battles', 'warn'],
  done: ['Done', 'good'],
  superseded: ['Superseded', 'plain'],
} as const

export function CorrectionStatus({ status }: Correction): VNode {
  const [label, tone] = STATUSES[status]
  return <Pill tone={tone}>{label}</Pill>
}

export function CorrectionProgress({ battles: { corrected, skipped, left, open } }: Correction): VNode {
  return (
    <Progress
      done={corrected + skipped}
      of={corrected + skipped + left + open}
      what="battles"
      isFinished={left + open === 0}
    />
  )
}

/** `id` is the wrong revision and the correction's number, with a dot between. */
export function CorrectionPage({ id }: { id: string }): VNode {
  const [revision = '', number = ''] = id.split('.')
  const address = path`catalog/revisions/${revision}/corrections/${number}`
  const reading = useRead<CorrectionReport>(address, LIVE_MS)
  return (
    <>
      <Heading
        title={`Correction of revision ${revision}`}
        eyebrow={reading.data && <CorrectionStatus {...reading.data} />}
      >
        <Download
          from={{ path: `${address}/differences.csv` }}
          name={`correction-${id}.csv`}
          label="Export every difference"
        />
      </Heading>
      <Loaded reading={reading}>
        {(report) => (
          <>
            <Panel title="Overview">
              <CorrectionProgress {...report} />
              <dl class="figures facts">
                <Figure label="Right revision">{report.right}</Figure>
                <Figure label="Started">
                  <Time at={report.startedAt} />
                </Figure>
                <Figure label="By">{report.startedBy}</Figure>
                <Figure label="Reason">{report.reason}</Figure>
              </dl>
            </Panel>
            <Panel title="So far">
              <Differences {...report} />
            </Panel>
          </>
        )}
      </Loaded>
    </>
  )
}
