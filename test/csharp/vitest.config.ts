import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

// The files end in .check.ts so that `npm test` leaves them out: they need Mono.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/csharp/*.check.ts'],
    globalSetup: ['test/support/global-setup.ts', 'test/csharp/global-setup.ts'],
    testTimeout: 300_000,
  },
})
