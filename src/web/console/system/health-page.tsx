import type { VNode } from 'preact'
import type { Health } from '../../../protocol/health.js'
import { count, duration } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { Heading, Incomplete, Lines, Loaded, Named, Pill, Time } from '../parts/page.js'
import { Paged, Rows } from '../parts/rows.js'
import type { Backlog, BattleList } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { RecentChanges } from './log-page.js'

const STATES = {
  up: ['Up', 'good'],
  live: ['Live', 'good'],
  silent: ['Silent', 'bad'],
  no_writes: ['Takes no writes', 'bad'],
  behind: ['Lost commits', 'bad'],
  down: ['Down', 'bad'],
} as const

function State({ state }: { state: keyof typeof STATES }): VNode {
  const [label, tone] = STATES[state]
  return <Pill tone={tone}>{label}</Pill>
}

export function HealthPage(): VNode {
  const health = useRead<Health>('health', LIVE_MS)
  return (
    <>
      <Heading title="Health" lead="What is running, and what is stuck. This page updates by itself." />
      <Loaded reading={health}>
        {({ nodes, shards, redis }) => (
          <div class="halves">
            <Panel title="Nodes">
              <Rows
                rows={nodes ?? []}
                empty="The list of nodes is on shard 0, which can’t be read."
                columns={[
                  ['Node', ({ node }) => node],
                  ['Host', ({ host, pid }) => `${host}, process ${pid}`, 'text'],
                  ['State', (node) => <State {...node} />],
                  ['Silent for', ({ state, silentMs }) => state === 'silent' && duration(silentMs), 'number'],
                ]}
              />
            </Panel>
            <Panel title="Stores">
              <Rows
                rows={[...shards, { name: 'Redis', message: null, ...redis }]}
                empty=""
                columns={[
                  ['Store', ({ name, message }) => <Lines first={name} second={message} />, 'text'],
                  ['State', (store) => <State {...store} />],
                ]}
              />
            </Panel>
          </div>
        )}
      </Loaded>
      <Parked />
      <Jobs />
      <RecentChanges />
    </>
  )
}

function Parked(): VNode {
  return (
    <Panel title="Parked battles">
      <Paged<BattleList> path="battles?status=parked&limit=10" everyMs={LIVE_MS}>
        {({ battles, unavailableShards }) => (
          <>
            <Incomplete shards={unavailableShards} />
            <Rows
              rows={battles}
              empty="No battle is parked."
              columns={[
                ['Battle', ({ id, name }) => <Named to="battles" id={id} name={name} />, 'text'],
                ['Rules', ({ rules, version }) => `${rules}, version ${version}`, 'text'],
                ['Start', ({ startsAt }) => <Time at={startsAt} />],
                ['Fault', ({ parkedReason }) => parkedReason, 'text'],
              ]}
            />
          </>
        )}
      </Paged>
    </Panel>
  )
}

function Jobs(): VNode {
  const backlog = useRead<Backlog>('jobs', LIVE_MS)
  return (
    <Panel title="Job backlog">
      <Loaded reading={backlog}>
        {({ kinds, unavailableShards }) => (
          <>
            <Incomplete shards={unavailableShards} />
            <Rows
              rows={kinds.filter(({ waiting, failing }) => waiting + failing > 0)}
              empty="No job is waiting."
              columns={[
                ['Kind', ({ kind }) => kind],
                ['Waiting', ({ waiting }) => count(waiting), 'number'],
                [
                  'Failing',
                  ({ failing }) => <span class={failing > 0 ? 'loss' : ''}>{count(failing)}</span>,
                  'number',
                ],
                ['Longest wait', ({ oldest }) => oldest && duration(oldest.waitedMs), 'number'],
                ['Last error', ({ lastError: last }) => last && `${last.owner}: ${last.message}`, 'text'],
              ]}
            />
          </>
        )}
      </Loaded>
    </Panel>
  )
}
