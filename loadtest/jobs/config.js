import { setTimeout as sleep } from 'node:timers/promises'
import { defineRules, z } from '../../dist/rules/index.js'

export const SLOW_PLAYER = 'p30-slow'

/** A boss that wakes at its start, with or without players, and pays its `payees` when its time is up. */
const sleeper = defineRules({
  name: 'sleeper',
  version: 1,
  config: z.object({ durationMs: z.int(), payees: z.array(z.string()).default([]) }),
  action: z.unknown(),
  setup(battle) {
    battle.schedule(1, 'wake')
    return { awake: false }
  },
  timer(state) {
    state.awake = true
  },
  act: () => null,
  view: (state) => ({ ...state }),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  rewards: (_, __, { config }) =>
    config.payees.map((player) => ({ player, tier: 'all', items: [{ item: 'gem', amount: 1 }] })),
})

export default {
  rules: [sleeper],
  async onGrant({ player }) {
    if (player === SLOW_PLAYER) await sleep(6000)
  },
}
