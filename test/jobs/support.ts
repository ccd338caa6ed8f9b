import { defineRules, z } from '../../src/rules/index.js'
import { GEM } from '../support/fleet.js'

/** An action of `0` ends the battle, and any other number sets a timer that ends it so much later. */
export const fuse = defineRules({
  name: 'fuse',
  version: 1,
  config: z.object({
    durationMs: z.int().default(600_000),
    payee: z.string().optional(),
  }),
  action: z.int(),
  setup: () => ({}),
  act(_, __, inMs, battle) {
    if (inMs === 0) battle.end('struck')
    else battle.schedule(battle.nowMs + inMs, 'burnt')
    return null
  },
  timer: (_, __, battle) => battle.end('burnt'),
  view: () => ({}),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  rewards: (_, __, { config }) => (config.payee ? [{ player: config.payee, tier: 'all', items: [GEM] }] : []),
})
