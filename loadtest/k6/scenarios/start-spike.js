// Everyone connects within seconds, and attacks as soon as they are in.
import { war } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(war, {
  BATTLES: 10,
  RATE: 0.5,
  JOIN_SECONDS: 3,
  PLAY_SECONDS: 10,
  ACK_P99_MS: 1000,
  JOIN_P99_MS: 3000,
})
