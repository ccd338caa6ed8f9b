import type { VNode } from 'preact'
import { Panel } from '../../parts/panel.js'
import { query } from '../api.js'
import { Field, Filters } from '../parts/field.js'
import { Heading, Incomplete, Link, Loaded, Pill, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { Place } from '../place.js'
import type { EventList } from '../replies.js'
import { useRead } from '../use-read.js'

const STAGES = { counting: 'Counting', review: 'In review', paying: 'Paying' }

export function EventStatus({ status, stage }: Pick<EventList['events'][number], 'status' | 'stage'>): VNode {
  if (stage) return <Pill tone="warn">{STAGES[stage]}</Pill>
  return <Pill tone={status === 'open' ? 'good' : 'plain'}>{status}</Pill>
}

export function EventsPage({ place: { text } }: { place: Place }): VNode {
  const reading = useRead<EventList>(`events${query({ text })}`)
  return (
    <>
      <Heading title="Events" lead="Check the ranks, and disqualify before they are paid." />
      <Filters>
        <Field label="Part of an event’s ID" name="text" defaultValue={text} />
      </Filters>
      <Panel
        title="Latest to close first"
        aside={reading.data?.more && 'There are more. Search to find them.'}
      >
        <Loaded reading={reading}>
          {({ events, unavailableShards }) => (
            <>
              <Incomplete shards={unavailableShards} />
              <Rows
                rows={events}
                empty={text ? 'No event matches.' : 'No event has been defined.'}
                columns={[
                  ['Event', ({ id }) => <Link to="events" id={id} />, 'text'],
                  ['Status', (event) => <EventStatus {...event} />],
                  ['Kind', ({ isLeague }) => (isLeague ? 'League' : 'Ranking')],
                  ['Closes', ({ closesAt }) => <Time at={closesAt} />],
                ]}
              />
            </>
          )}
        </Loaded>
      </Panel>
    </>
  )
}
