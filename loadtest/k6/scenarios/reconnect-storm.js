// Every player hangs up at once with an attack unanswered, comes back within a second, and resends.
import { war } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(war, {
  BATTLES: 4,
  STORMS: 3,
  ACK_P99_MS: 3000,
})
