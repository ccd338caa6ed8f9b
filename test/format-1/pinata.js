import { defineRules, payTier, refuse, standingsOf, tierSchema, z } from 'lasthit/rules'

/** A studio's own rules. They rank and pay every guest, kicked or not. Stored logs depend on every line. */
export const mendedPinata = defineRules({
  name: 'pinata',
  version: 1,
  config: z.strictObject({
    durationMs: z.int().positive().default(600_000),
    toughness: z.int().positive().default(100),
    prize: tierSchema.default([]),
    favour: tierSchema.default([]),
    encore: z.boolean().default(false),
  }),
  stats: z.object({ power: z.int().min(1).max(1000).default(10) }),
  action: z.strictObject({ type: z.enum(['swing', 'peek', 'trip', 'light']) }),

  setup: (battle) => ({
    cracks: 0,
    breaksAt: Math.ceil(battle.config.toughness * (1 + battle.random())),
    guests: [],
    breaker: null,
  }),

  join(state, { id, name, index }, { power }) {
    state.guests[index] = { id, name, power, dealt: 0 }
  },

  act(state, player, { type }, battle) {
    if (type === 'peek') return refuse('blindfolded', 'No peeking.')
    if (type === 'light') {
      battle.schedule(battle.nowMs + 200, 'fuse', player.id)
      return { lit: true }
    }
    const guest = state.guests[player.index]
    const dealt = guest.power + Math.floor(battle.random() * 5)
    guest.dealt += dealt
    state.cracks += dealt
    // After the changes and the roll, so that a fold which fails to undo them gives other answers.
    if (type === 'trip') throw new Error('the guest tripped')
    if (state.cracks >= state.breaksAt) {
      state.breaker = player.id
      battle.end('broken')
    }
    return { cracks: state.cracks }
  },

  timer(state, { data }, battle) {
    state.breaker = data
    battle.end('burnt')
  },

  view: ({ cracks, guests }) => ({ cracks, guests: guests.map(({ name, dealt }) => ({ name, dealt })) }),

  outcome: ({ breaker, guests }) => ({
    winner: breaker,
    winningTeam: null,
    ranking: guests
      .map(({ id, dealt }) => ({ player: id, contribution: dealt }))
      .sort((a, b) => b.contribution - a.contribution),
  }),

  rewards: (_state, { winner, ranking }, battle) => [
    ...payTier('winner', battle.config.prize, standingsOf([winner], ranking), battle),
    ...payTier('favour', battle.config.favour, ranking, battle),
  ],
})

/** The same rules as first deployed, with two faults that park a battle. */
export const brokenPinata = defineRules({
  ...mendedPinata,
  timer() {
    throw new Error('the fuse is damp')
  },
  rewards(state, result, battle) {
    if (battle.config.encore) throw new Error('there is no encore')
    return mendedPinata.rewards(state, result, battle)
  },
})
