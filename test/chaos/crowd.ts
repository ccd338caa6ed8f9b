import { once, setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { BattlePlayer, BattleWatcher } from '../../src/client/index.js'
import { signTicket } from '../../src/index.js'
import type { Backend } from './backend.js'
import { castBattle } from './cast.js'
import type { BattleRecord, Transcript } from './checker/record.js'
import { diceFor } from './dice.js'
import type { Rig } from './rig.js'
import { tapWire } from './wire.js'

export type Crowd = ReturnType<typeof createCrowd>

const TICKET_LIFE_MS = 24 * 60 * 60 * 1000
/** Acts do not wait for acks, so an outage finds several in flight. */
const MAX_UNANSWERED = 8

/** Plays battles through the client library, and keeps all that the server tells anyone about them. */
export function createCrowd({ nodes, settings }: Rig, call: Backend, seed: number, signal: AbortSignal) {
  const wire = tapWire()
  const battles: BattleRecord[] = []
  const exits = new Map<string, AbortController>()
  const desert = (id: string) => exits.get(id)?.abort()
  globalThis.WebSocket = wire.Socket as never
  signal.addEventListener('abort', () => {
    for (const id of exits.keys()) desert(id)
    for (const socket of wire.sockets) socket.terminate()
  })

  async function playBattle(index: number) {
    const cast = castBattle(seed, index)
    const { id, request, attacks } = cast.plan
    const record: BattleRecord = { ...cast.plan, created: false, transcripts: [], views: [], outcomes: [] }
    battles.push(record)
    const { status, body } = await call('PUT', `/v1/battles/${id}`, request)
    if (status !== 200 && status !== 201) throw new Error(`Creating ${id} gave ${JSON.stringify(body)}`)
    record.created = true

    const exit = new AbortController()
    setMaxListeners(0, exit.signal)
    exits.set(id, exit)
    if (cast.desertAfterMs) setTimeout(desert, cast.desertAfterMs, id)
    const seen = new Set<string>()
    const see = (position: number, state) => {
      const hp = state.teams?.map((team) => team.hp) ?? [state.hp]
      if (!seen.has(`${position} ${hp}`)) record.views.push({ position, hp })
      seen.add(`${position} ${hp}`)
    }
    const seat = (player: string) => ({
      cast,
      record,
      player,
      see,
      exit: exit.signal,
      dice: diceFor(seed, `${id} ${player}`),
    })
    await Promise.all([
      ...Object.keys(attacks).map(seat).map(play),
      cast.watched && watch(seat('a spectator')),
    ])
    exits.delete(id)
    // Asking about an open battle would load it, and a deserted one must end without that help.
    if (!exit.signal.aborted) record.outcomes.push((await call('GET', `/v1/battles/${id}`)).body.outcome)
  }

  async function connect<Client extends BattleWatcher>(
    Kind: new (options) => Client,
    { cast, record, player, dice, see, exit },
    claims: object,
  ) {
    const { id } = record
    const ticket = await signTicket(
      settings.tokenSecret,
      { sub: player, battle: id, ...claims },
      TICKET_LIFE_MS,
    )
    const transcript: Transcript = { player, heard: [], lastSeqSent: 0, stayed: true }
    wire.follow(ticket, transcript)
    record.transcripts.push(transcript)
    const route = new Set([nodes[cast.homeNode], ...dice.shuffle(nodes)].filter(Boolean))
    const client = new Kind({
      url: [...route].map((node) => node.url),
      battle: id,
      ticket,
      encoding: dice.chance(0.2) ? 'json' : 'compact',
      // An impatient client gives a frozen node up while that still holds its actions.
      silenceMs: dice.chance(0.3) ? 1200 : undefined,
    })
    client.on('state', (state) => see(client.position, state))
    client.on('error', ({ code }) => {
      transcript.refused = code
    })
    const left = (exit.aborted ? Promise.resolve() : once(exit, 'abort')).then(() => {
      // The run's own end is not a choice to leave: whoever still waits then was never answered.
      transcript.stayed = signal.aborted
      client.close()
    })
    return { client, transcript, left }
  }

  async function watch(seat) {
    const { client } = await connect(BattleWatcher, seat, { role: 'spectator' })
    await client.ended.catch(() => {})
    client.close()
  }

  async function play(seat) {
    const { cast, record, player, dice } = seat
    const stats = { attack: record.attacks[player] }
    const { client, transcript, left } = await connect(BattlePlayer, seat, { stats })
    const granted = new Promise((resolve) => client.on('granted', resolve))

    const unanswered = new Set<Promise<unknown>>()
    let dealt = false
    await client.ready.catch(() => {})
    for (await sleep(dice.between(0, cast.actEveryMs)); !client.outcome && client.status !== 'closed'; ) {
      if (unanswered.size < MAX_UNANSWERED) {
        const answer = client.act({ type: 'attack' }).then(
          (ack) => {
            dealt ||= !ack.error
            unanswered.delete(answer)
          },
          () => {},
        )
        unanswered.add(answer)
      }
      await sleep(dice.between(0, 2 * cast.actEveryMs))
    }
    await Promise.all(unanswered)
    // In these battles every hit earns something.
    if (dealt && !transcript.refused) await Promise.race([granted, left])
    client.close()
  }

  return { battles, pauses: wire.pauses, playBattle, desert, sockets: () => [...wire.sockets] }
}
