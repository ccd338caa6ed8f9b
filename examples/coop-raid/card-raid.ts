import { type Dice, defineRules, isRefusal, raid, z } from 'lasthit/rules'

const HAND_SIZE = 3

export type Card = 'buff' | 'debuff'

function draw(dice: Dice): Card {
  return dice.random() < 0.5 ? 'buff' : 'debuff'
}

/** The built-in raid, with its costs and its elixir, in which the other skills are cards in a hidden hand. */
export const cardRaid = defineRules({
  name: 'card-raid',
  version: 1,
  config: raid.config,
  stats: raid.stats,
  action: z.discriminatedUnion('type', [
    z.strictObject({ type: z.enum(['attack', 'elixir']) }),
    z.strictObject({ type: z.literal('play'), slot: z.int().min(0).lt(HAND_SIZE) }),
  ]),
  costs: ({ costs }) => ({ host: costs?.host, join: costs?.join, actions: { elixir: costs?.elixir } }),
  setup: (battle) => ({ raid: raid.setup(battle), hands: [] as Card[][] }),
  join(state, player, stats, battle) {
    state.hands[player.index] = Array.from({ length: HAND_SIZE }, () => draw(battle))
    return raid.join?.(state.raid, player, stats, battle)
  },
  act(state, player, action, battle) {
    if (action.type !== 'play') return raid.act(state.raid, player, { type: action.type }, battle)
    const hand = state.hands[player.index]
    const result = raid.act(state.raid, player, { type: hand[action.slot] }, battle)
    if (!isRefusal(result)) hand[action.slot] = draw(battle)
    return result
  },
  timer: (state, timer, battle) => raid.timer?.(state.raid, timer, battle),
  view: (state, battle) => raid.view(state.raid, battle),
  privateView: (state, player) => ({ hand: state.hands[player.index] }),
  outcome: (state, reason, battle) => raid.outcome(state.raid, reason, battle),
  rewards: (state, result, battle) => raid.rewards?.(state.raid, result, battle) ?? [],
})
