import type { ComponentChildren, VNode } from 'preact'
import { Panel } from '../../parts/panel.js'
import { path, query } from '../api.js'
import { Field, Filters } from '../parts/field.js'
import { Incomplete, Link, Loaded, Pill, type Tone } from '../parts/page.js'
import type { Place } from '../place.js'
import type { Explanation } from '../replies.js'
import { useRead } from '../use-read.js'
import { isoOf, localTime, withLocalTimes } from '../wording.js'

type Code = Explanation['battles' | 'events'][number]['verdict']

const HEADLINES: Readonly<Record<Code, readonly [string, Tone]>> = {
  paid: ['Paid', 'good'],
  reversed: ['Taken back', 'warn'],
  corrected: ['Corrected', 'warn'],
  pending: ['On its way', 'warn'],
  missing: ['Reward is missing', 'bad'],
  missed_tier: ['Missed a reward', 'plain'],
  team_lost: ['Team lost', 'plain'],
  no_reward: ['Earned nothing', 'plain'],
  beaten: ['Beaten to the last hit', 'plain'],
  too_late: ['Too late', 'plain'],
  never_arrived: ['No hit arrived', 'plain'],
  refused: ['Action refused', 'plain'],
  not_joined: ['Never joined', 'plain'],
  kicked: ['Kicked', 'warn'],
  running: ['Not over yet', 'plain'],
  parked: ['Battle is parked', 'bad'],
  cancelled: ['Cancelled', 'warn'],
  void: ['Voided', 'warn'],
  outage: ['Outage', 'warn'],
  unknown: ['Can’t tell now', 'bad'],
  cost: ['Paid a cost', 'plain'],
  refund: ['Refunded', 'good'],
  in_review: ['Ranks in review', 'warn'],
  not_closed: ['Not closed yet', 'plain'],
  outside_bands: ['Rank earns nothing', 'plain'],
  disqualified: ['Disqualified', 'warn'],
  not_ranked: ['Not ranked', 'plain'],
  not_a_member: ['Not in a guild', 'plain'],
}

export function Verdicts({ player, place: { at, battle } }: { player: string; place: Place }): VNode {
  const reading = useRead<Explanation>(path`players/${player}/explain` + query({ at: isoOf(at), battle }))
  return (
    <Panel title="What they got, and why">
      <Filters verb="Explain">
        <Field label="Around" name="at" type="datetime-local" defaultValue={at} />
        <Field label="Or in the battle" name="battle" defaultValue={battle} />
      </Filters>
      <Loaded reading={reading}>
        {({ from, to, battles, events, more, unavailableShards }) => (
          <>
            <Incomplete shards={unavailableShards} />
            {battles.length === 0 && (
              <p class="nothing">
                No battle from {localTime(from)} to {localTime(to)}.
              </p>
            )}
            <ul class="verdicts">
              {battles.map((one) => (
                <Verdict key={one.battle} {...one} findings={withoutShard(one)}>
                  Battle <Link to="battles" id={one.battle} />
                </Verdict>
              ))}
              {events.map((one) => (
                <Verdict key={one.event} {...one}>
                  Event <Link to="events" id={one.event} />
                </Verdict>
              ))}
            </ul>
            {more && <p class="dim">These are the nearest battles. For others, give another time.</p>}
          </>
        )}
      </Loaded>
    </Panel>
  )
}

/** Where a reward is stored matters only if it is not paid. */
function withoutShard({ findings, evidence }: Explanation['battles'][number]): VerdictProps['findings'] {
  return findings.map(({ text }) => ({ text: text.replace(`, on ${evidence.payment.shardName}.`, '.') }))
}

interface VerdictProps {
  readonly verdict: Code
  readonly findings: readonly { readonly text: string }[]
  readonly caveats?: readonly string[]
  readonly children: ComponentChildren
}

function Verdict({ verdict, findings, caveats = [], children }: VerdictProps): VNode {
  const [headline, tone] = HEADLINES[verdict]
  return (
    <li>
      <h3>
        <Pill tone={tone}>{headline}</Pill> <span>{children}</span>
      </h3>
      {[...new Set(findings.map(({ text }) => text))].map((text) => (
        <p key={text}>{withLocalTimes(text)}</p>
      ))}
      {caveats.map((text) => (
        <p key={text} class="dim">
          {text}
        </p>
      ))}
    </li>
  )
}
