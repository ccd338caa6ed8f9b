import type { VNode } from 'preact'
import { count, percent, words } from '../../format.js'
import { Figure, Panel } from '../../parts/panel.js'
import { readClock } from '../../phase.js'
import { Callout, Heading, Link, Loaded, Time } from '../parts/page.js'
import { linkTo } from '../place.js'
import type { Overview } from '../replies.js'
import { RecentChanges } from '../system/log-page.js'
import { BattleStatus } from './battle-rows.js'
import { Orders } from './orders.js'
import { takesOrders, useOverview } from './overview.js'
import { Participants } from './participants.js'

export function BattlePage({ id }: { id: string }): VNode {
  const reading = useOverview(id)
  const battle = reading.data
  return (
    <>
      <Heading
        title={battle?.name ?? id}
        eyebrow={
          battle && (
            <>
              <BattleStatus {...battle} />
              {words(battle.rules)}
              {battle.name && <bdi class="id">{id}</bdi>}
            </>
          )
        }
      >
        {battle && <Orders battle={battle} />}
      </Heading>
      <Loaded reading={reading}>
        {(battle) => (
          <>
            {battle.status === 'parked' && (
              <Callout tone="bad">
                A fault has parked this battle. It goes on once its rules are mended, or it can be voided.
                <bdi class="below">{battle.parkedReason}</bdi>
              </Callout>
            )}
            {battle.pausedFor.includes('maintenance') && <Callout>It is paused for maintenance.</Callout>}
            <Facts battle={battle} />
            <Participants battle={battle} />
            <RecentChanges text={`/v1/battles/${id}/`} />
          </>
        )}
      </Loaded>
    </>
  )
}

function Facts({ battle }: { battle: Overview }): VNode {
  const { hp, maxHp, teams, outcome, event, host, catalog, tags, startsAt, endsAt, participants } = battle
  // The battle's own clock is as of its last action, which may be long ago.
  const isRunning = takesOrders(battle) && endsAt !== null
  const timeMs = isRunning ? battle.clock.deadlineMs - (Date.parse(endsAt) - Date.now()) : battle.clock.timeMs
  const clock = battle.status !== 'parked' && readClock({ ...battle.clock, timeMs }, outcome)
  return (
    <Panel title="Overview">
      <dl class="figures">
        {clock && <Figure label={clock.label}>{clock.value}</Figure>}
        {hp !== null && maxHp !== null && (
          <Figure label="HP">
            {percent(hp, maxHp)} <span class="dim">{count(hp)}</span>
          </Figure>
        )}
        {teams.map(({ id, score, hp, maxHp }) => (
          <Figure key={id} label={id}>
            {score !== undefined && count(score)} <span class="dim">HP {percent(hp, maxHp)}</span>
          </Figure>
        ))}
        <Figure label="Players">{count(participants.length)}</Figure>
        {outcome && <Figure label="Outcome">{words(outcome.reason)}</Figure>}
        {outcome?.winningTeam && <Figure label="Winning team">{outcome.winningTeam}</Figure>}
      </dl>
      <dl class="figures facts">
        <Figure label="Start">
          <Time at={startsAt} />
        </Figure>
        {isRunning && (
          <Figure label="Times out">
            <Time at={endsAt} />
          </Figure>
        )}
        {outcome?.winner && (
          <Figure label="Winner">
            <Link to="players" id={outcome.winner} />
          </Figure>
        )}
        {host && (
          <Figure label="Host">
            <Link to="players" id={host} />
          </Figure>
        )}
        {event && (
          <Figure label="Event">
            <Link to="events" id={event} />
          </Figure>
        )}
        {catalog && (
          <Figure label="Catalog">
            <a class="link" href={linkTo('catalog')}>
              <bdi>{catalog.id}</bdi>, revision {catalog.revision}
            </a>
          </Figure>
        )}
        {tags.length > 0 && <Figure label="Tags">{tags.join(', ')}</Figure>}
      </dl>
    </Panel>
  )
}
