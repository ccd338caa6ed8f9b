import type { ServerOptions } from 'lasthit'
import { cardRaid } from './card-raid.js'
import { keepPresents } from './present-box.js'

export default {
  rules: [cardRaid],
  onGrant: keepPresents,
  playerTables: { presents: 'player_id' },
} satisfies ServerOptions
