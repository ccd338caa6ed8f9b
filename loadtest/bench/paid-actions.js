// Times the acks of free and of paid actions in turn, on the same sockets of one real node.
import { setTimeout as sleep } from 'node:timers/promises'
import { Command } from 'commander'
import { BattlePlayer } from '../../dist/client/index.js'
import { signTicket } from '../../dist/index.js'
import { runCommand } from '../local/command.js'
import { LASTHIT_SERVE, startServer } from '../local/server.js'
import { forgetLasthitVariables, RESULTS_DIR, startStores } from '../local/stores.js'
import { formatNumber, median, percentile } from './report/statistics.js'

const MAX_RATIO = 2
const WARM_UP_MS = 5000
const MEASURED_MS = 30_000
const ATTACK = { type: 'attack' }
const POTION = { item: 'potion', amount: 1 }

/** Each player acts `everyMs` apart on average, and pays for a `paidShare` of their actions. */
const SCENES = [
  { name: 'one player, otherwise idle', battles: 1, players: 1, everyMs: 50, paidShare: 0.5 },
  { name: 'one raid of 30', battles: 1, players: 30, everyMs: 250, paidShare: 0.1 },
  { name: 'ten raids of 30', battles: 10, players: 30, everyMs: 500, paidShare: 0.1 },
]

/** Unreported. The JIT compiler needs thousands of actions of each kind, which one player would take minutes to send. */
const WARM_UP = { battles: 5, players: 2, everyMs: 5, paidShare: 0.5 }

/** A buff that is over at once always counts, as an attack does, and only it has a cost. */
const BUFF = { type: 'buff' }
const RAID = {
  rules: 'raid',
  config: {
    hp: 1e12,
    cooldownMs: 0,
    skills: { buff: { durationMs: 1, cooldownMs: 0 } },
    costs: { buff: [POTION] },
  },
}

async function call({ url, apiKey }, method, path, body) {
  const headers = { authorization: `Bearer ${apiKey}`, 'idempotency-key': 'start' }
  const response = await fetch(`${url}${path}`, { method, headers, body: JSON.stringify(body) })
  if (!response.ok) throw new Error(`${method} ${path} gave ${await response.text()}`)
}

async function fill(target, battle, count) {
  await call(target, 'PUT', `/v1/battles/${battle}`, RAID)
  const players = []
  while (players.length < count) {
    const sub = `${battle}-${players.length}`
    await call(target, 'POST', `/v1/players/${sub}/grants`, { items: [{ ...POTION, amount: 1e6 }] })
    const ticket = await signTicket(target.tokenSecret, { sub, battle })
    players.push(new BattlePlayer({ url: target.url, battle, ticket }))
    await players.at(-1).ready
  }
  return players
}

async function measure(target, { battles, players: count, everyMs, paidShare }, index) {
  const ids = Array.from({ length: battles }, (_, at) => `raid-${index}-${at}`)
  const players = (await Promise.all(ids.map((id) => fill(target, id, count)))).flat()
  const waits = { free: [], paid: [] }
  const from = performance.now() + WARM_UP_MS
  async function play(player) {
    while (performance.now() < from + MEASURED_MS) {
      await sleep(everyMs * (0.5 + Math.random()))
      const [paid, sentAt] = [Math.random() < paidShare, performance.now()]
      const { error } = await player.act(paid ? BUFF : ATTACK)
      if (error) throw new Error(`An action was refused: ${error.code}`)
      if (sentAt > from) waits[paid ? 'paid' : 'free'].push(performance.now() - sentAt)
    }
  }
  await Promise.all(players.map(play)).finally(() => {
    for (const player of players) player.close()
  })
  return waits
}

async function bench({ dir }) {
  forgetLasthitVariables()
  globalThis.WebSocket ??= (await import('ws')).WebSocket
  const stores = await startStores(dir)
  let server
  try {
    await stores.emptyShards()
    server = await startServer(LASTHIT_SERVE, stores.settings, { cwd: stores.dir, logDir: stores.dir })
    const target = { ...stores.settings, url: server.url }
    await measure(target, WARM_UP, 'warm-up')
    console.log(
      '| Load | Free ack: median, p99 | Paid ack: median, p99 | Ratio of medians |\n|---|---|---|---|',
    )
    for (const [index, scene] of SCENES.entries()) {
      const { free, paid } = await measure(target, scene, index)
      const show = (waits) => `${formatNumber(median(waits))} ms, ${formatNumber(percentile(waits, 99))} ms`
      const ratio = median(paid) / median(free)
      console.log(`| ${scene.name} | ${show(free)} | ${show(paid)} | ${ratio.toFixed(2)} |`)
      if (ratio > MAX_RATIO) process.exitCode = 1
    }
  } finally {
    await server?.stop()
    await stores.stop()
  }
}

await runCommand(
  new Command('npm run bench:costs --')
    .description(
      `compare the acks of paid and free actions; exits 1 if a median is over ${MAX_RATIO} times the other`,
    )
    .option('--dir <folder>', "for the stores' data", RESULTS_DIR)
    .action(bench),
)
