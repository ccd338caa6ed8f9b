import { once, setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { BattlePlayer, BattleWatcher } from '../../src/client/index.js'
import { signTicket } from '../../src/index.js'
import type { Backend } from './backend.js'
import { type Cast, castBattle, STUDIO_RULES } from './cast.js'
import type { BattleRecord, Transcript } from './checker/record.js'
import { createFunding } from './costs.js'
import { createDevice, type Device } from './device.js'
import { diceFor } from './dice.js'
import type { Release } from './node.js'
import { giveOrders } from './operator.js'
import type { Rig } from './rig.js'
import { tapWire } from './wire.js'

export type Crowd = ReturnType<typeof createCrowd>

interface OpenBattle {
  cast: Cast
  record: BattleRecord
  exit: AbortController
  ordersGiven: Promise<void>
  /** All that must be over before the battle is. Faults add to it. */
  work: Promise<void>[]
  viewsSeen: Set<string>
}

const TICKET_LIFE_MS = 24 * 60 * 60 * 1000
const FIND_DEVICE_MS = 20_000

/** Plays battles through the client library, and keeps all that the server tells anyone about them. */
export function createCrowd({ nodes, settings }: Rig, call: Backend, seed: number, signal: AbortSignal) {
  const wire = tapWire()
  const { fund, postings: funding } = createFunding(call)
  const battles: BattleRecord[] = []
  const open = new Map<string, OpenBattle>()
  const devices = new Set<Device>()
  const desert = (id: string) => open.get(id)?.exit.abort()
  globalThis.WebSocket = wire.Socket as never
  signal.addEventListener('abort', () => {
    for (const id of open.keys()) desert(id)
    for (const socket of wire.sockets) socket.terminate()
  })

  async function playBattle(index: number) {
    const cast = castBattle(seed, index)
    const { id, request, stats } = cast.plan
    const record: BattleRecord = {
      ...cast.plan,
      created: false,
      transcripts: [],
      views: [],
      outcomes: [],
      orders: [],
      releasesMet: [],
    }
    battles.push(record)
    if (request.host) await fund(request.host)
    const { status, body } = await call('PUT', `/v1/battles/${id}`, request)
    if (status !== 200 && status !== 201) throw new Error(`Creating ${id} gave ${JSON.stringify(body)}`)
    record.created = true

    const exit = new AbortController()
    setMaxListeners(0, exit.signal)
    const ordersGiven = giveOrders(call, record, cast.orders)
    const battle: OpenBattle = { cast, record, exit, ordersGiven, work: [ordersGiven], viewsSeen: new Set() }
    open.set(id, battle)
    if (cast.desertAfterMs) setTimeout(desert, cast.desertAfterMs, id)
    for (const player of Object.keys(stats)) admit(id, player)
    if (cast.watched) battle.work.push(watch(battle))
    for (let awaited = 0; awaited < battle.work.length; ) {
      awaited = battle.work.length
      await Promise.all(battle.work)
    }
    open.delete(id)
    // Asking about an open battle would load it, and a deserted one must end without that help.
    const heardEnd = record.transcripts.some(({ heard }) => heard.some(({ type }) => type === 'ended'))
    if (heardEnd) record.outcomes.push((await call('GET', `/v1/battles/${id}`)).body.outcome)
  }

  async function connect<Client extends BattleWatcher>(
    Kind: new (options) => Client,
    { cast, record, exit: { signal: exit }, viewsSeen }: OpenBattle,
    player: string,
    claims: object,
  ) {
    const { id } = record
    const transcript: Transcript = { player, heard: [], sent: {}, stayed: true }
    // It tells two tickets of one player apart.
    const name = `client ${record.transcripts.push(transcript)}`
    const dice = diceFor(seed, `${id} ${name}`)
    const ticket = await signTicket(
      settings.tokenSecret,
      { sub: player, battle: id, name, ...claims },
      TICKET_LIFE_MS,
    )
    wire.follow(ticket, transcript)
    const route = new Set([nodes[cast.homeNode], ...dice.shuffle(nodes)].filter(Boolean))
    const client = new Kind({
      url: [...route].map((node) => node.url),
      battle: id,
      ticket,
      encoding: dice.chance(0.2) ? 'json' : 'compact',
      // An impatient client gives a frozen node up while that still holds its actions.
      silenceMs: dice.chance(0.3) ? 1200 : undefined,
    })
    client.on('state', (state) => {
      // A voided battle has none.
      if (state === null) return
      const view = { position: client.position, hp: state.teams?.map((team) => team.hp) ?? [state.hp] }
      if (!viewsSeen.has(JSON.stringify(view))) record.views.push(view)
      viewsSeen.add(JSON.stringify(view))
    })
    client.on('error', ({ code }) => {
      transcript.refused = code
    })
    const left = (exit.aborted ? Promise.resolve() : once(exit, 'abort')).then(() => {
      // The run's own end is not a choice to leave: whoever still waits then was never answered.
      transcript.stayed = signal.aborted
      client.close()
    })
    return { client, transcript, left, dice }
  }

  async function watch(battle: OpenBattle) {
    const { client } = await connect(BattleWatcher, battle, 'a spectator', { role: 'spectator' })
    await client.ended.catch(() => {})
    client.close()
  }

  async function play(battle: OpenBattle, player: string, stats: object) {
    if (battle.record.request.config.costs) await fund(player)
    const connection = await connect(BattlePlayer, battle, player, { stats })
    const device = createDevice(connection, battle, connection.dice)
    devices.add(device)
    await device.play()
    devices.delete(device)
  }

  /** Has a player join a battle on a new device, and play it to its end. */
  function admit(id: string, player: string, stats?: object) {
    const battle = open.get(id)
    battle.work.push(play(battle, player, stats ?? battle.record.stats[player]))
  }

  /** Waits until some are in play. Gives none if that takes too long. */
  async function liveDevices(fits = (_: Device) => true) {
    const deadlineMs = performance.now() + FIND_DEVICE_MS
    for (; ; await sleep(100)) {
      const found = [...devices].filter((device) => device.isLive() && fits(device))
      if (found.length > 0 || performance.now() > deadlineMs) return found
    }
  }

  /** Marks every battle of the studio's that nobody has seen end before `deploy`, or that begins during it. */
  async function whileDeployed(release: Release, deploy: () => Promise<void>) {
    const ended = new Set(battles.filter(({ outcomes }) => outcomes.length > 0))
    await deploy()
    for (const record of battles) {
      if (record.request.rules === STUDIO_RULES && !ended.has(record)) record.releasesMet.push(release)
    }
  }

  return {
    ...{ battles, funding, pauses: wire.pauses, sockets: () => [...wire.sockets] },
    ...{ playBattle, desert, admit, liveDevices, whileDeployed },
  }
}
