import { createRaid, standardDamage, z } from 'lasthit/rules'

export const levelRaid = createRaid({
  name: 'level-raid',
  version: 1,
  stats: z.object({ level: z.int().min(1).max(100).default(1) }),
  damage(strike) {
    const { damage, critical } = standardDamage(strike)
    return { damage: damage + 5 * strike.stats.level, critical }
  },
})
