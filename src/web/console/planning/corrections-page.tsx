import type { VNode } from 'preact'
import { Panel } from '../../parts/panel.js'
import { Choice, Filters } from '../parts/field.js'
import { Heading, Loaded, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo, type Place } from '../place.js'
import type { CorrectionList, RevisionList } from '../replies.js'
import { useMay } from '../session.js'
import { useRead } from '../use-read.js'
import { localTime } from '../wording.js'
import { CorrectionProgress, CorrectionStatus } from './correction-page.js'
import { Preview } from './correction-preview.js'
import { PROGRESS_MS } from './progress.js'

export function CorrectionsPage({ place }: { place: Place }): VNode {
  const list = useRead<CorrectionList>('corrections', PROGRESS_MS)
  return (
    <>
      <Heading
        title="Corrections"
        lead="When a revision of the catalog had wrong rewards, pay or take each player’s difference."
      />
      {useMay('operator') && <NewCorrection place={place} />}
      <Panel title="Started">
        <Loaded reading={list}>
          {({ corrections }) => (
            <Rows
              rows={corrections}
              empty="No reward has been corrected."
              columns={[
                [
                  'Correction',
                  ({ revision, number, right }) => (
                    <a class="link" href={linkTo('corrections', { id: `${revision}.${number}` })}>
                      Revision {revision} by {right}
                    </a>
                  ),
                ],
                ['Status', (one) => <CorrectionStatus {...one} />],
                ['Progress', (one) => <CorrectionProgress {...one} />],
                ['Started', ({ startedAt }) => <Time at={startedAt} />],
                ['By', ({ startedBy }) => startedBy, 'text'],
                ['Reason', ({ reason }) => reason, 'text'],
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </>
  )
}

function NewCorrection({ place: { wrong, right } }: { place: Place }): VNode {
  const reading = useRead<RevisionList>('catalog/revisions')
  return (
    <Panel title="Correct a revision" aside="Publish the right table first, so that new battles pay by it.">
      <Loaded reading={reading}>
        {({ revisions }) => {
          if (revisions.length < 2)
            return <p class="nothing">It takes two revisions: a wrong one and a right one.</p>
          const options = revisions.map(
            ({ revision, publishedAt, publishedBy }) =>
              [String(revision), `${revision}: ${localTime(publishedAt)}, ${publishedBy}`] as const,
          )
          return (
            <Filters verb="Preview">
              <Choice
                label="Wrong revision"
                name="wrong"
                options={options}
                initial={wrong ?? options[1]?.[0]}
              />
              <Choice label="Right revision" name="right" options={options} initial={right} />
            </Filters>
          )
        }}
      </Loaded>
      {wrong && right && <Preview wrong={wrong} right={right} />}
    </Panel>
  )
}
