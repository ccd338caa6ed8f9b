import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: [
      'test/{api,audit,battle,costs,erasure,events,format-1,guilds,jobs,ledger}/*.test.ts',
      'test/{ops,planners,rankings,recover,reshard,staff,store,webhooks}/*.test.ts',
      'test/{catalog/revisions,cli/compensate,embedding/hooks,spectating/lobby,spectating/search}.test.ts',
      'test/faults/{guild-crashes,payout,slow-grants}.test.ts',
      'test/{fleet/shard-outage,fleet/store-logins,runtime/metrics}.test.ts',
    ],
    globalSetup: 'test/mysql-8/global-setup.ts',
  },
})
