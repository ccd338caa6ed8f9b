import type { ServerOptions } from 'lasthit'
import { clanBoss } from './clan-boss.js'

export default { rules: [clanBoss] } satisfies ServerOptions
