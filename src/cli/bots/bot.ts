import { setTimeout as sleep } from 'node:timers/promises'
import type { BattlePlayer } from '../../client/index.js'
import type { Choice, Memory, Turn } from './strategies.js'

const THINK_MS = 500

export type Strategy<View, Action> = (turn: Turn<View>) => Choice<Action>

/** Plays about twice a second until the battle ends or the client is closed. */
export async function playOut<View, Action>(
  client: BattlePlayer<View, Action>,
  strategy: Strategy<View, Action>,
): Promise<void> {
  await client.ready
  let memory: Memory = {}
  await sleep(Math.random() * THINK_MS)
  while (!client.outcome && client.status !== 'closed') {
    const choice = strategy({
      view: client.state,
      player: client.player,
      nowMs: client.clock.timeMs,
      random: Math.random,
      memory,
    })
    memory = choice.memory
    if (choice.action) await client.act(choice.action)
    await sleep(THINK_MS * (0.8 + 0.4 * Math.random()))
  }
}
