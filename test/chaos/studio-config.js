// Each node's --config: a studio's own raid, with the mistakes that people make. Every release has one version.
import { createRaid, payTier, standingsOf, z } from 'lasthit/rules'

const release = process.env.CHAOS_RELEASE

const raid = createRaid({
  name: 'studio-raid',
  version: 1,
  stats: z.object({ loops: z.boolean().default(false) }),
  damage: ({ stats }) => stats.attack * (release === 'changed' ? 2 : 1),
})

function loop() {
  for (;;);
}

const studioRaid = {
  ...raid,
  action: z.union([raid.action, z.strictObject({ type: z.enum(['loop', 'loop-later']) })]),
  setup: (battle) => ({ ...raid.setup(battle), ...(release === 'mended' && { actions: 0 }) }),
  join: (state, player, stats, battle) => (stats.loops ? loop() : raid.join(state, player, stats, battle)),
  act(state, player, action, battle) {
    if (action.type === 'loop') loop()
    if (action.type === 'loop-later') return battle.schedule(battle.nowMs + 100, 'loop')
    if (release === 'mended') state.actions = (state.actions ?? 0) + 1
    return raid.act(state, player, action, battle)
  },
  timer: (state, timer, battle) => (timer.name === 'loop' ? loop() : raid.timer(state, timer, battle)),

  // These two forget that a player may have been kicked, so the engine has to remember.
  outcome: (state, reason, battle) =>
    raid.outcome(state, reason, {
      ...battle,
      players: battle.players.map((one) => ({ ...one, kicked: false })),
    }),
  rewards(state, { winner, ranking }, battle) {
    const { rewards } = battle.config
    const everyone = raid
      .view(state, battle)
      .players.map(({ id, contribution }) => ({ player: id, contribution }))
    if (winner === null) return payTier('consolation', rewards.consolation, everyone, battle, 1)
    return [
      ...payTier('winner', rewards.winner, standingsOf([winner], ranking), battle),
      ...payTier('participation', rewards.participation, everyone, battle, 1),
    ]
  },
}

export default { rules: [studioRaid] }
