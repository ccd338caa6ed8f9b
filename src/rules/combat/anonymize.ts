import type { CombatConfig } from './config.js'
import type { FighterView } from './field.js'

/** Of a ticket's stats a view shows only `hp`. It becomes the config's, with the bar as full as it was. */
export function anonymizeFighter(
  { players }: { readonly players: readonly FighterView[] },
  id: string,
  { playerHp }: CombatConfig,
): void {
  const fighter = players.find((player) => player.id === id)
  if (!fighter) return
  const hp = fighter.maxHp === playerHp ? fighter.hp : Math.ceil((fighter.hp / fighter.maxHp) * playerHp)
  Object.assign(fighter, { name: id, hp, maxHp: playerHp })
}
