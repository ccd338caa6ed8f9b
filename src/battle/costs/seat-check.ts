import { LasthitError } from '../../protocol/errors.js'
import type { Battles } from '../battles.js'

/**
 * Whether a battle has ended or has kicked the player, which the player's shard learns later or never. While the
 * battle can't be read, the seat stays taken.
 */
export async function isOverFor(battles: Battles, player: string, id: string): Promise<boolean> {
  try {
    const battle = await battles.open(id)
    await battle.catchUp()
    const { fold } = battle
    return await battle.read(() => fold.ended || fold.bar(player)?.code === 'kicked')
  } catch (error) {
    if (error instanceof LasthitError) return false
    throw error
  }
}
