import { setTimeout as sleep } from 'node:timers/promises'
import { BattlePlayer } from '../../src/client/index.js'
import { signTicket } from '../../src/index.js'
import { createBackend } from './backend.js'
import type { ChaosNode } from './node.js'
import type { Rig } from './rig.js'

/** Each has this many players on every node. The winners also win a short raid every second, so payouts lock them. */
export const GROUPS = {
  free: { perNode: 4, everyMs: 250, action: { type: 'attack' } },
  paid: { perNode: 4, everyMs: 500, action: { type: 'buff' } },
  winners: { perNode: 6, everyMs: 1500, action: { type: 'buff' } },
}

export interface Wait {
  group: keyof typeof GROUPS
  node: ChaosNode
  from: number
  until: number
}

const POTION = { item: 'potion', amount: 1 }
const LONG_RAIDS = ['long-0', 'long-1']
const LONG_RAID = {
  rules: 'raid',
  config: {
    ...{ hp: 1e12, cooldownMs: 0, costs: { buff: [POTION] } },
    skills: { buff: { durationMs: 1, cooldownMs: 0 } },
  },
}
const SHORT_RAID_EVERY_MS = 1000
const ATTACK = 100

/** A light load: two raids that all nodes share, whose players each keep to one node and wait for every ack. */
export async function startPauseLoad(rig: Rig, signal: AbortSignal) {
  const { nodes, settings } = rig
  const waits: Wait[] = []
  const failures: unknown[] = []
  const clients = new Set<BattlePlayer>()
  const winners: string[] = []
  const track = (work: Promise<unknown>) => work.catch((error) => signal.aborted || failures.push(error))
  signal.addEventListener('abort', () => {
    for (const client of clients) client.close()
  })

  async function send(node: ChaosNode, method: string, path: string, body: object) {
    const call = createBackend({ ...rig, nodes: [node] }, signal)
    const reply = await call(method, path, body, { 'idempotency-key': 'start' })
    if (reply.status >= 300) throw new Error(`${path} gave ${JSON.stringify(reply.body)}`)
  }

  async function join(node: ChaosNode, battle: string, sub: string) {
    const ticket = await signTicket(settings.tokenSecret, { sub, battle, stats: { attack: ATTACK } })
    signal.throwIfAborted()
    const client = new BattlePlayer({ url: node.url, battle, ticket })
    clients.add(client)
    await client.ready
    return client
  }

  async function play(client: BattlePlayer, group: Wait['group'], node: ChaosNode) {
    const { everyMs, action } = GROUPS[group]
    for (;;) {
      await sleep(everyMs * (0.5 + Math.random()), null, { signal })
      const wait = { group, node, from: Date.now(), until: Number.POSITIVE_INFINITY }
      waits.push(wait)
      const { error } = await client.act(action)
      if (error) throw new Error(`An action was refused: ${error.code}`)
      wait.until = Date.now()
    }
  }

  async function winShortRaid(node: ChaosNode, battle: string) {
    const rewards = { participation: [{ item: 'coin', amount: 1 }] }
    const config = { hp: ATTACK * winners.length, variance: 0, critChance: 0, rewards }
    await send(node, 'PUT', `/v1/battles/${battle}`, { rules: 'raid', config })
    const hit = async (player: string) => {
      const client = await join(node, battle, player)
      await client.act({ type: 'attack' })
      await client.ended
      client.close()
    }
    await Promise.all(winners.map(hit))
  }

  async function keepWinning() {
    for (let count = 0; ; count++) {
      const healthy = nodes.filter(({ taken }) => !taken)
      track(winShortRaid(healthy[count % healthy.length], `raid-${count}`))
      await sleep(SHORT_RAID_EVERY_MS, null, { signal })
    }
  }

  for (const id of LONG_RAIDS) await send(nodes[0], 'PUT', `/v1/battles/${id}`, LONG_RAID)
  const seat = async (group: Wait['group'], node: ChaosNode, index: number) => {
    const player = `${group}-${node.name}-${index}`
    if (group === 'winners') winners.push(player)
    await send(node, 'POST', `/v1/players/${player}/grants`, { items: [{ ...POTION, amount: 1e6 }] })
    track(play(await join(node, LONG_RAIDS[index % LONG_RAIDS.length], player), group, node))
  }
  for (const group of Object.keys(GROUPS) as Wait['group'][]) {
    for (let index = 0; index < GROUPS[group].perNode; index++)
      await Promise.all(nodes.map((node) => seat(group, node, index)))
  }
  track(keepWinning())
  return { waits, failures }
}
