import type { VNode } from 'preact'
import { count, percent, words } from '../../format.js'
import { Incomplete, Link, Named, Pill, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo } from '../place.js'
import type { Found } from '../replies.js'

type Listed = Found['battles'][number]

export function BattleStatus({
  status,
  clock,
  outcome,
}: Pick<Listed, 'status' | 'clock' | 'outcome'>): VNode {
  if (outcome?.reason === 'cancelled') return <Pill>Cancelled</Pill>
  if (outcome?.reason === 'void') return <Pill>Voided</Pill>
  if (status === 'parked') return <Pill tone="bad">Parked</Pill>
  if (status === 'ended' || status === 'closing') return <Pill>{status}</Pill>
  if (clock.paused) return <Pill tone="warn">Paused</Pill>
  return status === 'active' ? <Pill tone="good">Live</Pill> : <Pill>Scheduled</Pill>
}

interface BattleRowsProps {
  readonly battles: readonly Listed[]
  readonly unavailableShards: readonly (number | { shard: number })[]
  readonly empty: string
  /** A player, for whom each row links to its verdict. */
  readonly explainFor?: string
}

export function BattleRows({ battles, unavailableShards, empty, explainFor }: BattleRowsProps): VNode {
  const explain = ({ id }: Listed): VNode => (
    <a
      class="button small"
      href={linkTo('players', { id: explainFor, battle: id })}
      onClick={() => scrollTo(0, 0)}
    >
      Explain
    </a>
  )
  return (
    <>
      <Incomplete shards={unavailableShards} />
      <Rows
        rows={battles}
        empty={empty}
        columns={[
          ['Battle', ({ id, name }) => <Named to="battles" id={id} name={name} />, 'text'],
          ['Status', (battle) => <BattleStatus {...battle} />],
          ['Rules', ({ rules }) => words(rules), 'text'],
          ['Event', ({ event }) => event && <Link to="events" id={event} />, 'text'],
          ['Start', ({ startsAt }) => <Time at={startsAt} />],
          ['Players', ({ players }) => count(players), 'number'],
          ['HP', ({ hp, maxHp }) => hp !== null && maxHp !== null && percent(hp, maxHp), 'number'],
          ['Winner', ({ outcome }) => outcome?.winningTeam ?? outcome?.winner, 'text'],
          explainFor !== undefined && ['Verdict', explain, 'action'],
        ]}
      />
    </>
  )
}
