import type { ServerOptions } from 'lasthit'
import { elementalRaid } from './elemental-raid.js'
import { fillPresentBox } from './present-box.js'

export default { rules: [elementalRaid], onGrant: fillPresentBox } satisfies ServerOptions
