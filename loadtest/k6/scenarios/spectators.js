// One war before a crowd.
import { war } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(war, {
  BATTLES: 1,
  SPECTATORS: 2000,
  JOIN_SECONDS: 10,
})
