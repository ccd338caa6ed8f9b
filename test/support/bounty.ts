import { defineRules, z } from '../../src/rules/index.js'

/** The first action ends the battle. Each of `payees` gets `items` items, and the last view has `viewChars` emoji. */
export const bounty = defineRules({
  name: 'bounty',
  version: 1,
  config: z.object({
    durationMs: z.int().default(600_000),
    payees: z.array(z.string()),
    items: z.int().default(1),
    viewChars: z.int().default(0),
  }),
  action: z.unknown(),
  setup: () => ({ story: '' }),
  act(state, _, __, battle) {
    state.story = '🗡'.repeat(battle.config.viewChars)
    battle.end('done')
    return null
  },
  view: (state) => ({ ...state }),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  rewards: (_, __, { config }) =>
    config.payees.map((player) => ({
      player,
      tier: 'bounty',
      items: Array.from({ length: config.items }, (_, n) => ({ item: `${n}`.padStart(60, 'i'), amount: 1 })),
    })),
})

/** Returns the ID of a battle that has had its last action. */
export async function endBounty(fleet, config) {
  const battle = await fleet.create({ rules: 'bounty', config })
  await (await fleet.join(battle, 'hunter')).act(1)
  return battle
}
