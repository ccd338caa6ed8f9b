import type { JobKind } from '../../store/jobs/job.js'
import type { Endpoint } from '../webhooks/endpoint.js'
import { sendingJob } from '../webhooks/jobs.js'
import { closeEvent, payRun } from './closing/close.js'
import { EVENT_JOBS } from './job-kinds.js'
import { pairRounds } from './league/pair-round.js'
import { runWars } from './league/wars.js'
import type { EventParts } from './parts.js'
import { eventMessage } from './webhooks.js'

/** All that makes an event run by itself. */
export function eventJobs(parts: EventParts, endpoint: Endpoint | null): JobKind[] {
  return [
    { name: EVENT_JOBS.close, share: 4, run: ([{ owner }]) => closeEvent(parts, owner) },
    // Few, since they queue for the same transactions as battles' payouts.
    { name: EVENT_JOBS.pay, share: 2, run: ([{ owner, key }]) => payRun(parts, owner, JSON.parse(key)) },
    { name: EVENT_JOBS.pair, share: 4, run: ([{ owner }]) => pairRounds(parts, owner) },
    { name: EVENT_JOBS.wars, share: 4, run: ([{ owner, key }]) => runWars(parts, owner, Number(key)) },
    sendingJob(parts, endpoint, {
      name: EVENT_JOBS.webhook,
      ownerIs: 'event',
      compose: ({ owner, key }) => eventMessage(parts.shards, owner, key),
    }),
  ]
}
