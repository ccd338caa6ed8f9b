import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

// The files end in .check.ts so that `npm test` leaves them out.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/pages/*.check.ts'],
    // One worker for all files, so that they share its browser and fleet.
    isolate: false,
    maxWorkers: 1,
    // The first run downloads Chromium and HAProxy.
    testTimeout: 600_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
})
