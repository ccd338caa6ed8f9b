import { createRaid, standardDamage, z } from 'lasthit/rules'

const AGAINST_FIRE = { water: 2, fire: 1, wood: 0.5 }

/** The built-in raid against a boss of fire. The ticket says which element the player brings. */
export const elementalRaid = createRaid({
  name: 'elemental-raid',
  version: 1,
  stats: z.object({ element: z.enum(['water', 'fire', 'wood']) }),
  damage(strike) {
    const { damage, critical } = standardDamage(strike)
    return { damage: damage * AGAINST_FIRE[strike.stats.element], critical }
  },
})
