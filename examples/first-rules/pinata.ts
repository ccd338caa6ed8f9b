import { defineRules, payTier, refuse, standingsOf, tierSchema, z } from 'lasthit/rules'

interface State {
  cracks: number
  breaksAt: number
  guests: { name: string; id: string; power: number; dealt: number; readyAtMs: number }[]
  breaker: string | null
}

export const pinata = defineRules({
  name: 'pinata',
  version: 1,
  config: z.strictObject({
    durationMs: z.int().positive().default(60_000),
    toughness: z.int().min(1).max(1_000_000).default(100),
    prize: tierSchema.default([]),
  }),
  stats: z.object({ power: z.int().min(1).max(1000).default(10) }),
  action: z.strictObject({ type: z.literal('swing') }),

  setup(battle): State {
    battle.schedule(5000, 'mend')
    const breaksAt = Math.ceil(battle.config.toughness * (1 + battle.random()))
    return { cracks: 0, breaksAt, guests: [], breaker: null }
  },

  join(state, { id, name, index }, { power }) {
    state.guests[index] = { id, name, power, dealt: 0, readyAtMs: 0 }
  },

  act(state, player, _action, battle) {
    const guest = state.guests[player.index]
    if (!guest || battle.nowMs < guest.readyAtMs) return refuse('cooldown')
    guest.readyAtMs = battle.nowMs + 1000
    guest.dealt += guest.power
    state.cracks += guest.power
    if (state.cracks >= state.breaksAt) {
      state.breaker = player.id
      battle.end('broken')
    }
    return { cracks: state.cracks }
  },

  timer(state, _timer, battle) {
    state.cracks = Math.floor(state.cracks / 2)
    battle.schedule(battle.nowMs + 5000, 'mend')
  },

  // `breaksAt` is left out, so no client can know which swing will win.
  view: ({ cracks, guests }) => ({ cracks, guests: guests.map(({ name, dealt }) => ({ name, dealt })) }),

  outcome: ({ breaker, guests }) => ({
    winner: breaker,
    winningTeam: null,
    ranking: guests
      .map(({ id, dealt }) => ({ player: id, contribution: dealt }))
      .sort((a, b) => b.contribution - a.contribution),
  }),

  rewards: (_state, { winner, ranking }, battle) =>
    payTier('winner', battle.config.prize, standingsOf([winner], ranking), battle),
})
