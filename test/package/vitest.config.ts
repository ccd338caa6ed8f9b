import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

// The files end in .check.ts so that `npm test` leaves them out: they need the npm registry, and minutes.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/package/*.check.ts'],
    // Packing builds again, which takes dist/ away from under a running node.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 900_000,
  },
})
