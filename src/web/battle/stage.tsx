import type { VNode } from 'preact'
import { Generic } from '../generic/generic.js'
import { Guard } from './guard.js'
import { Raid } from './raid.js'
import type { Scene } from './scene.js'
import { isRaid, isWar } from './views.js'
import { War } from './war.js'

export function Stage(scene: Scene): VNode {
  const { view } = scene
  const known = isRaid(view) ? <Raid {...scene} view={view} /> : isWar(view) && <War {...scene} view={view} />
  return known ? <Guard fallback={<Generic {...scene} />}>{known}</Guard> : <Generic {...scene} />
}
