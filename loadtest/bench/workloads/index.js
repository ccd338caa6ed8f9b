import { bossWorkload } from './boss.js'
import { closeWorkload } from './close.js'
import { crowdWorkload } from './crowd.js'
import { growthWorkload } from './growth.js'
import { spectatorsWorkload } from './spectators.js'
import { warsWorkload } from './wars.js'

/** A workload runs on its `sides`, and on its `otherSides` when asked. With `cases`, each side runs each. */
export const WORKLOADS = {
  boss: bossWorkload,
  wars: warsWorkload,
  crowd: crowdWorkload,
  close: closeWorkload,
  growth: growthWorkload,
  spectators: spectatorsWorkload,
}
