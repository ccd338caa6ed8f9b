import { rank } from '../combat/field.js'
import { payTier, standingsOf } from '../rewards.js'
import type { BattleFacts, Dice, Result, Reward, Standings } from '../rules.js'
import type { GuildWarConfig } from './config.js'
import { guildAt } from './guild.js'
import type { GuildWarState } from './state.js'

/** A broken crystal decides; on time the higher score does, then the crystal with more HP, or it is a draw. */
export function judgeWar({ guilds, field, breaker }: GuildWarState, battle: BattleFacts): Standings {
  const ranking = rank(field, battle)
  const [first, second] = [guildAt(guilds, 0), guildAt(guilds, 1)]
  const lead = (breaker === null ? first.score - second.score : 0) || first.hp - second.hp
  const team = lead === 0 ? undefined : battle.teams[lead > 0 ? 0 : 1]
  if (!team) return { winner: null, winningTeam: null, ranking }
  const best = ranking.find(({ player }) => team.players.includes(player))
  return { winner: breaker ?? best?.player ?? null, winningTeam: team.id, ranking }
}

export function payWar(
  { winner, winningTeam, ranking }: Result,
  battle: BattleFacts<GuildWarConfig> & Dice,
): Reward[] {
  const { rewards } = battle.config
  return [
    ...payTier('winner', rewards.winner, standingsOf([winner], ranking), battle),
    ...battle.teams.flatMap(({ id, players }) => {
      const tier = winningTeam === null ? 'draw' : winningTeam === id ? 'victory' : 'defeat'
      return payTier(tier, rewards[tier], standingsOf(players, ranking), battle)
    }),
    ...payTier('top', rewards.top, ranking, battle),
    ...payTier('participation', rewards.participation, ranking, battle, 1),
  ]
}
