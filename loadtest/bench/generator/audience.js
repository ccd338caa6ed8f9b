// A worker thread, so that reading the spectators' sockets does not delay the players' acks.
import { parentPort, workerData } from 'node:worker_threads'
import { lasthitWire } from '../wires/lasthit.js'
import { Load } from './load.js'

const { server, tickets } = workerData
const load = new Load(lasthitWire)
const spectators = await load.admit([server], tickets)
parentPort.postMessage('seated')
parentPort.once('message', async () => {
  await load.until('every spectator had a tick', () => spectators.every(({ ticks }) => ticks > 0))
  load.close()
  parentPort.postMessage(load.total(({ ticks }) => ticks))
})
