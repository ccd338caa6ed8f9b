import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.js'

// The files end in .check.ts so that `npm test` leaves them out: they start servers of their own, and take minutes.
export default defineConfig({
  ...base,
  test: { ...base.test, include: ['test/operations/*.check.ts'], testTimeout: 300_000 },
})
