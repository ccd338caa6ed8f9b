import { draftBattle } from '../../src/engine/definition.js'
import { roll, seedDice } from '../../src/engine/dice.js'
import { untimedFold, writeUntimed } from '../../src/testing/untimed.js'

const STEP_MS = 50

/** Has bots fight a battle to its end, each taking a turn about twice a second, in no fixed order. */
export function simulate(rules, choose, request, players, seed) {
  const fold = untimedFold(rules, {
    ...draftBattle('b', request, rules),
    createdAt: 0,
    seed: `battle ${seed}`,
  })
  const write = (stamp, commands) =>
    writeUntimed(fold, { node: 'n', serial: fold.position + 1, stamp, commands: JSON.stringify(commands) })
  const dice = seedDice(`bots ${seed}`, 'play')
  const random = () => roll(dice)
  const bots = players.map((player) => ({ player, seq: 0, memory: {}, dueMs: random() * 500 }))
  write(
    0,
    players.map((player) => ['join', player, 1, {}]),
  )
  const tally = { refused: 0, knockedOut: 0, attack: 0, heal: 0, buff: 0, debuff: 0, revive: 0 }
  for (let nowMs = STEP_MS; !fold.ended; nowMs += STEP_MS) {
    const view = fold.shown.view()
    const commands = []
    for (const bot of bots.filter(({ dueMs }) => dueMs <= nowMs).sort((a, b) => a.dueMs - b.dueMs)) {
      const { action, memory } = choose({ view, player: bot.player, nowMs, random, memory: bot.memory })
      Object.assign(bot, { memory, dueMs: bot.dueMs + 400 + random() * 200 })
      if (action) commands.push(['act', bot.player, 1, ++bot.seq, action])
    }
    const { replies } = write(nowMs, commands)
    for (const [n, { answer }] of replies.entries())
      tally[answer.startsWith('"error"') ? 'refused' : commands[n][4].type]++
    tally.knockedOut = Math.max(tally.knockedOut, view.players.filter(({ hp }) => hp === 0).length)
  }
  return { ...fold.verdict(), tally }
}
