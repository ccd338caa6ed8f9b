export const WINNER_ITEM = 'loadtest-crown'
export const PLAYER_ITEM = 'loadtest-medal'

export const JOIN_ITEM = 'loadtest-pass'
export const ATTACK_ITEM = 'loadtest-stamina'

const ATTACK = 100
const CRYSTAL_HP = 1_000_000_000_000
const FINISHER = { attack: 100 * CRYSTAL_HP }

function common(id, plan) {
  const { JOIN_SECONDS, PLAY_SECONDS, GRACE_SECONDS, PLAYERS } = plan
  const config = {
    attack: ATTACK,
    // Actions that a stall has bunched up must not be refused.
    cooldownMs: 0,
    // A battle that a broken run leaves behind ends by itself.
    durationMs: Math.ceil(JOIN_SECONDS + PLAY_SECONDS + GRACE_SECONDS + 300) * 1000,
    rewards: {
      winner: [{ item: WINNER_ITEM, amount: 1 }],
      participation: [{ item: PLAYER_ITEM, amount: 1 }],
    },
  }
  const tickets = Array.from({ length: PLAYERS }, (_, seat) => ({ sub: `${id}-p${seat}`, battle: id }))
  return { config, tickets }
}

/** A boss whom the players wear down in about the planned time. Anyone's blow may be the last. */
export function raid(id, plan) {
  const { config, tickets } = common(id, plan)
  const hits = Math.ceil(plan.PLAYERS * plan.RATE * (plan.JOIN_SECONDS / 2 + plan.PLAY_SECONDS))
  const own = { hp: hits * ATTACK, critChance: 0, maxPlayers: plan.PLAYERS }
  return { id, tickets, request: { rules: 'raid', config: { ...config, ...own } } }
}

/** A war that lasts until its two finishers, one in each guild, race to break the other's crystal. */
export function war(id, plan) {
  const { config, tickets } = common(id, plan)
  const half = Math.floor(tickets.length / 2)
  const guilds = { red: tickets.slice(0, half), blue: tickets.slice(half) }
  const teams = Object.entries(guilds).map(([team, members]) => {
    members[0].stats = FINISHER
    return { id: team, players: members.map(({ sub }) => sub) }
  })
  return { id, tickets, request: { rules: 'guild-war', config: { ...config, hp: CRYSTAL_HP }, teams } }
}

export function membersOf(guild, plan) {
  return Array.from({ length: Math.floor(plan.PLAYERS / 2) }, (_, seat) => `${guild}-p${seat}`)
}

/** A war that a league creates between two guilds. Joining and attacking cost, and a tenth only join. */
export function leagueWar(id, plan, guilds = []) {
  const tickets = guilds.flatMap((guild) =>
    membersOf(guild, plan).map((sub, seat) => ({
      sub,
      battle: id,
      ...(seat === 0 && { stats: FINISHER }),
      ...(seat % 10 === 1 && { idle: true }),
    })),
  )
  const costs = { join: [{ item: JOIN_ITEM, amount: 1 }], attack: [{ item: ATTACK_ITEM, amount: 1 }] }
  const config = { ...common(id, plan).config, hp: CRYSTAL_HP, costs }
  return { id, tickets, request: { rules: 'guild-war', config } }
}
