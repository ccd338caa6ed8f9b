import { defineRules, refuse, z } from 'lasthit/rules'

const spells = defineRules({
  name: 'spells',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000) }),
  stats: z.object({ mana: z.int().positive() }),
  action: z.discriminatedUnion('type', [
    z.object({
      type: z.literal('cast'),
      element: z.enum(['fire', 'ice']),
      power: z.int().min(1),
      words: z.string(),
      at: z.array(z.int()).optional(),
    }),
    z.object({ type: z.literal('rest') }),
  ]),
  setup: () => ({ mana: [], casts: 0 }),
  join(state, { index }, { mana }) {
    state.mana[index] = mana
  },
  act(state, { index }, action) {
    if (action.type === 'rest') return refuse('restless', 'No time to rest.')
    state.mana[index] -= action.power
    state.casts++
    return action
  },
  view: ({ casts }) => ({ casts }),
  privateView: ({ mana }, { index }) => ({ mana: mana[index] }),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
})

export default { rules: [spells] }
