// A hundred players race for the last hit on each boss.
import { raid } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(raid, {
  BATTLES: 2,
  RATE: 5,
  JOIN_SECONDS: 2,
  PLAY_SECONDS: 10,
})
