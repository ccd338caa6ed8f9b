import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

// The files end in .check.ts so that `npm test` leaves them out: they start database servers of their own.
export default defineConfig({
  test: { ...base.test, include: ['test/operations/*.check.ts'], maxWorkers: 2 },
})
