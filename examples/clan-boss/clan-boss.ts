import { addCapped, defineRules, payTier, refuse, tierSchema, z } from 'lasthit/rules'

const configSchema = z.strictObject({
  durationMs: z.int().positive().default(86_400_000),
  maxPlayers: z.int().positive().default(30),
  cooldownMs: z.int().min(0).max(86_400_000).default(1000),
  /** One lap, in order. */
  bosses: z
    .array(z.strictObject({ name: z.string().min(1), hp: z.int().min(1).max(1e12) }))
    .min(1)
    .max(10),
  laps: z.int().min(1).max(50).default(3),
  rewards: z.strictObject({ lastHit: tierSchema, participation: tierSchema }).partial().default({}),
})
type Config = z.output<typeof configSchema>

interface State {
  hp: number
  /** Who felled each boss so far. Its length is the number of the boss that stands. */
  slayers: string[]
  members: { id: string; attack: number; score: number; readyAtMs: number }[]
}

/** On lap n, a boss has n times its HP. */
function bossAt(number: number, { bosses, laps }: Config): { name: string; lap: number; maxHp: number } {
  const index = Math.min(number, bosses.length * laps - 1)
  const lap = Math.floor(index / bosses.length) + 1
  const { name = '', hp = 0 } = bosses[index % bosses.length] ?? {}
  return { name, lap, maxHp: hp * lap }
}

export const clanBoss = defineRules({
  name: 'clan-boss',
  version: 1,
  config: configSchema,
  stats: z.object({ attack: z.int().positive().default(100) }),
  /** `boss` is the number that the player saw in the view when they struck. */
  action: z.strictObject({ type: z.literal('attack'), boss: z.int().nonnegative() }),

  setup: ({ config }): State => ({ hp: bossAt(0, config).maxHp, slayers: [], members: [] }),

  join(state, { id, index }, { attack }) {
    state.members[index] = { id, attack, score: 0, readyAtMs: 0 }
  },

  act(state, player, action, battle) {
    const { config, nowMs } = battle
    const member = state.members[player.index]
    if (action.boss < state.slayers.length) return refuse('boss_gone', 'Someone felled that boss first.')
    if (action.boss > state.slayers.length) return refuse('bad_target', 'That boss has not come yet.')
    if (!member || nowMs < member.readyAtMs) return refuse('cooldown')

    const damage = Math.min(member.attack, state.hp)
    member.readyAtMs = nowMs + config.cooldownMs
    // The whole blow is credited, so that nobody holds back from finishing a boss.
    member.score = addCapped(member.score, member.attack)
    state.hp -= damage
    if (state.hp === 0) {
      const next = state.slayers.push(player.id)
      if (next === config.bosses.length * config.laps) battle.end('killed')
      else state.hp = bossAt(next, config).maxHp
    }
    return { damage, overkill: member.attack - damage }
  },

  view: ({ hp, slayers, members }, { config }) => ({
    boss: slayers.length,
    ...bossAt(slayers.length, config),
    hp,
    members: members.map(({ id, score }) => ({ id, score })),
  }),

  outcome: ({ slayers, members }, reason, battle) => ({
    winner: reason === 'killed' ? (slayers.at(-1) ?? null) : null,
    winningTeam: null,
    ranking: members
      .filter((_, index) => !battle.players[index]?.kicked)
      .map(({ id, score }) => ({ player: id, contribution: score }))
      .sort((a, b) => b.contribution - a.contribution),
  }),

  rewards({ slayers }, { ranking }, battle) {
    const { lastHit, participation } = battle.config.rewards
    const standingOf = (id: string): typeof ranking => ranking.filter(({ player }) => player === id)
    return [
      ...slayers.flatMap((id) => payTier('lastHit', lastHit, standingOf(id), battle)),
      ...payTier('participation', participation, ranking, battle, 1),
    ]
  },
})
