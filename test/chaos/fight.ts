import { setTimeout as sleep } from 'node:timers/promises'
import { WebSocket } from 'ws'
import { signTicket } from '../../src/index.js'
import type { Rig } from './rig.js'

const VISIT_MS = 6000

/** Returns a function that attacks, on one node after another, until enough hits have counted or the battle is over. */
export function createFighter(rig: Rig, signal: AbortSignal, nameOf?: (player: string) => string) {
  return async function fight(battle: string, player: string, attack: number, hits = 3) {
    const ticket = { sub: player, name: nameOf?.(player), battle, stats: { attack } }
    const token = await signTicket(rig.settings.tokenSecret, ticket)
    let left = hits
    for (let turn = 0; left > 0 && !signal.aborted; await sleep(200)) {
      const socket = new WebSocket(
        `${rig.nodes[(attack + turn++) % rig.nodes.length].url}/v1/play?battle=${battle}`,
      )
      const send = (message: object) => socket.send(JSON.stringify(message))
      const act = (seq: number) => send({ type: 'act', seq, action: { type: 'attack' } })
      const giveUp = setTimeout(() => socket.terminate(), VISIT_MS)
      socket.on('open', () => send({ type: 'join', token })).on('error', () => {})
      socket.on('message', (data) => {
        const { type, lastSeq, seq, error, code } = JSON.parse(`${data}`)
        if (type === 'joined') act(lastSeq + 1)
        if (type === 'ack' && !error) left--
        if (type === 'ended' || code === 'battle_not_found') left = 0
        if (left <= 0) socket.terminate()
        else if (type === 'ack') setTimeout(act, 400, seq + 1)
      })
      await new Promise((resolve) => socket.on('close', resolve))
      clearTimeout(giveUp)
    }
  }
}
