import type { VNode } from 'preact'
import { count, words } from '../../format.js'
import { Figure, Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { DialogButton } from '../parts/dialog.js'
import { Callout, Heading, Link, Loaded, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo } from '../place.js'
import type { Disqualification, EventView } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { listItems } from '../wording.js'
import { Board, LeagueTable } from './boards.js'
import { EventStatus } from './events-page.js'
import { PostponeDialog } from './postpone-dialog.js'
import { RulingDialog } from './ruling-dialog.js'

export function EventPage({ id }: { id: string }): VNode {
  const reading = useRead<EventView>(path`events/${id}`, LIVE_MS)
  const event = reading.data
  const isOpen = event !== undefined && event.status !== 'closed' && event.stage !== 'paying'
  // Battles may name an event that nobody has defined. It has ranks, and nothing else.
  const isOnlyNamed = reading.error?.code === 'event_not_found'
  return (
    <>
      <Heading title={id} eyebrow={<>{event && <EventStatus {...event} />} Event</>}>
        <a class="button" href={linkTo('battles', { event: id })}>
          Its battles
        </a>
        {isOpen && (
          <>
            <DialogButton label="Extend" icon="clock">
              <PostponeDialog event={event} />
            </DialogButton>
            <DialogButton label="Disqualify" icon="away">
              <RulingDialog event={id} action="disqualify" />
            </DialogButton>
          </>
        )}
      </Heading>
      {isOnlyNamed ? (
        <Callout>Nobody has defined this event, so it never closes and pays no rank rewards.</Callout>
      ) : (
        <Loaded reading={reading}>{(event) => <Facts {...event} />}</Loaded>
      )}
      {event?.league && <LeagueTable event={id} isOpen={isOpen} />}
      <div class="halves">
        <Board event={id} kind="player" isOpen={isOpen} />
        <Board event={id} kind="guild" isOpen={isOpen} />
      </div>
      {event && <Disqualifications event={id} isOpen={isOpen} />}
    </>
  )
}

function Facts({ closesAt, reviewEndsAt, closedAt, nextRound, waitingFor, rewards }: EventView): VNode {
  const times = {
    Closes: closesAt,
    [`Round ${nextRound?.round}`]: nextRound?.startsAt,
    'Review ends': reviewEndsAt,
    'All paid': closedAt,
  }
  const bands = Object.entries(rewards).flatMap(([board, bands]) => bands.map((band) => ({ board, ...band })))
  return (
    <Panel title="Overview">
      {waitingFor && <Callout>The ranks can’t be frozen yet: {waitingFor}</Callout>}
      <dl class="figures facts">
        {Object.entries(times).map(
          ([label, at]) =>
            at && (
              <Figure key={label} label={label}>
                <Time at={at} />
              </Figure>
            ),
        )}
      </dl>
      <Rows
        rows={bands}
        empty="It pays no rank rewards."
        columns={[
          ['Board', ({ board }) => words(board)],
          ['Ranks', ({ minRank, maxRank }) => [...new Set([minRank, maxRank])].map(count).join(' to ')],
          ['Reward', ({ items, item = '', amount = 0 }) => listItems(items ?? [{ item, amount }]), 'text'],
        ]}
      />
    </Panel>
  )
}

function Disqualifications({ event, isOpen }: { event: string; isOpen: boolean }): VNode {
  const reading = useRead<{ disqualifications: Disqualification[] }>(path`events/${event}/disqualifications`)
  const restore = ({ kind, id, restoredAt }: Disqualification): VNode | false =>
    restoredAt === null && (
      <DialogButton label="Restore" about={id} look="small">
        <RulingDialog event={event} action="restore" subject={{ kind, id }} />
      </DialogButton>
    )
  return (
    <Panel title="Disqualified">
      <Loaded reading={reading}>
        {({ disqualifications }) => (
          <Rows
            rows={disqualifications.toReversed()}
            empty="Nobody."
            columns={[
              ['Kind', ({ kind }) => words(kind)],
              ['ID', ({ kind, id }) => (kind === 'guild' ? id : <Link to={`${kind}s`} id={id} />), 'text'],
              ['When', ({ disqualifiedAt }) => <Time at={disqualifiedAt} />],
              ['Reason', ({ reason }) => reason, 'text'],
              ['Restored because', ({ restoredReason }) => restoredReason, 'text'],
              isOpen && ['Restore', restore, 'action'],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  )
}
