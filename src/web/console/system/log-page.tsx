import type { VNode } from 'preact'
import type { StaffEntry, StaffLogPage } from '../../../protocol/staff.js'
import { words } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { query } from '../api.js'
import { Download } from '../parts/download.js'
import { Choice, Field, Filters } from '../parts/field.js'
import { Heading, Lines, Loaded, Pill, Time } from '../parts/page.js'
import { Paged, Rows } from '../parts/rows.js'
import { linkTo, type Place } from '../place.js'
import { useRead } from '../use-read.js'
import { isoOf } from '../wording.js'
import { describeAction, describeDetails } from './log-wording.js'

const TONES = { done: 'good', refused: 'bad', failed: 'warn', unknown: 'warn' } as const
const OUTCOMES = [['', 'Any'] as const, ...Object.keys(TONES).map((one) => [one, words(one)] as const)]

export function LogPage({ place: { text, actor, outcome, from, to } }: { place: Place }): VNode {
  const filter = { text, actor, outcome, from: isoOf(from), to: isoOf(to) }
  return (
    <>
      <Heading
        title="Staff log"
        lead="Every change by staff, and every refused attempt. A retry is listed again. Nobody can edit this."
      />
      <Filters>
        <Field
          label="Find"
          name="text"
          placeholder="ID, item or reason"
          defaultValue={text}
          maxLength={200}
        />
        <Field label="Who" name="actor" defaultValue={actor} />
        <Choice label="Outcome" name="outcome" options={OUTCOMES} initial={outcome} />
        <Field label="From" name="from" type="datetime-local" defaultValue={from} />
        <Field label="Before" name="to" type="datetime-local" defaultValue={to} />
      </Filters>
      <Panel
        title="Newest first"
        aside={
          <Download from={{ path: `staff-log.csv${query(filter)}` }} name="staff-log.csv" label="Export" />
        }
      >
        <Paged<StaffLogPage> path={`staff-log${query({ ...filter, limit: 25 })}`}>
          {({ entries }) => <Entries entries={entries} />}
        </Paged>
      </Panel>
    </>
  )
}

/** The latest entries, or the latest that have this text. */
export function RecentChanges({ text }: { text?: string }): VNode {
  const reading = useRead<StaffLogPage>(`staff-log${query({ text, limit: 5 })}`)
  return (
    <Panel
      title="Staff log"
      aside={
        <a class="link" href={linkTo('log', { text })}>
          See all
        </a>
      }
    >
      <Loaded reading={reading}>{({ entries }) => <Entries entries={entries} />}</Loaded>
    </Panel>
  )
}

function Entries({ entries }: { entries: readonly StaffEntry[] }): VNode {
  return (
    <Rows
      rows={entries}
      empty="No entries."
      columns={[
        ['When', ({ at }) => <Time at={at} />],
        ['Who', ({ actor, role }) => <Lines first={actor ?? 'An unknown key'} second={role} />, 'text'],
        ['What', (entry) => <Lines first={describeAction(entry)} second={describeDetails(entry)} />, 'text'],
        ['Reason', ({ reason }) => reason, 'text'],
        [
          'Outcome',
          ({ outcome, code }) => (
            <Lines first={<Pill tone={TONES[outcome]}>{outcome}</Pill>} second={code && words(code)} />
          ),
        ],
      ]}
    />
  )
}
