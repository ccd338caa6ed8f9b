import { bossWorkload, distantBossWorkload, sharedWorkload } from './boss.js'
import { capacityWorkload } from './capacity.js'
import { closeWorkload } from './close.js'
import { crowdWorkload } from './crowd.js'
import { fillWorkload } from './fill.js'
import { growthWorkload } from './growth.js'
import { spectatorsWorkload } from './spectators.js'
import {
  distantWarsWorkload,
  ownFormulaWorkload,
  peakWorkload,
  slowTickWorkload,
  warsWorkload,
} from './wars.js'

/**
 * A workload runs on its `sides`, and on its `otherSides` when asked. With `cases`, each side runs each. One that
 * `continues` another takes over its server, if both are run. If it names `repeated` sides, the
 * others run in the first round only.
 */
export const DEFAULT_WORKLOADS = {
  wars: warsWorkload,
  peak: peakWorkload,
  'slow-tick': slowTickWorkload,
  'own-formula': ownFormulaWorkload,
  boss: bossWorkload,
  close: closeWorkload,
  fill: fillWorkload,
  'distant-wars': distantWarsWorkload,
  'distant-boss': distantBossWorkload,
  shared: sharedWorkload,
  capacity: capacityWorkload,
}

export const WORKLOADS = {
  ...DEFAULT_WORKLOADS,
  crowd: crowdWorkload,
  growth: growthWorkload,
  spectators: spectatorsWorkload,
}
