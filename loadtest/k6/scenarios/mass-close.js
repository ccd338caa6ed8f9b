// Many wars end at one instant, and every player is paid.
import { war } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(war, {
  BATTLES: 20,
  RATE: 0.1,
  JOIN_SECONDS: 15,
  PLAY_SECONDS: 5,
  ACK_P99_MS: 1000,
  REWARD_P99_MS: 5000,
})
