// A league pairs its guilds for a round. Joining a war and each attack have a cost.
import { leagueWar } from '../lib/battles.js'
import { LEAGUE } from '../lib/league.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(
  leagueWar,
  { BATTLES: 4, RATE: 0.5, ACK_P99_MS: 1000, JOIN_P99_MS: 3000, REWARD_P99_MS: 5000 },
  LEAGUE,
)
