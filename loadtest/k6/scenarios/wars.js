// 50v50 guild wars at a steady pace.
import { war } from '../lib/battles.js'
import { defineScenario } from '../lib/scenario.js'

export const { options, setup, play, watch } = defineScenario(war, { BATTLES: 4, PLAY_SECONDS: 30 })
