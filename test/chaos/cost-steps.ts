import type { Sign } from './steps.js'

const HOLD: Sign = ['mysql', /insert into `lasthit_holds`/]
const HOST_HOLD: Sign = ['mysql', /insert into `lasthit_holds`.*'host'/]
const HOST_KEY: Sign = ['mysql', /insert into `lasthit_host_holds`/]
const REFUND: Sign = ['mysql', /insert into `lasthit_ledger`.*?'refund'/]
const KEEP: Sign = ['mysql', /update `lasthit_holds` set `status` = 'used'/]
const COMMIT: Sign = ['mysql', /COMMIT$/]

/** Each step from taking a cost to keeping or returning it. */
export const COST_STEPS = {
  'write-hold': [HOLD],
  'commit-hold': [HOLD, COMMIT],
  'commit-host-hold': [HOST_HOLD, COMMIT],
  'use-host-hold': [HOST_KEY],
  'commit-creation': [HOST_KEY, COMMIT],
  'log-hold': [['mysql', /insert into `lasthit_segments`.*\},\d+\]/]],
  'finish-hold': [['mysql', /delete from `lasthit_jobs` where .*kind = 'hold'.* and `claim`/]],
  refund: [REFUND],
  'commit-refund': [REFUND, COMMIT],
  'commit-used': [KEEP, COMMIT],
  'mark-settled': [['mysql', /delete from `lasthit_jobs` where .*kind = 'settle'/]],
} satisfies Record<string, Sign[]>
