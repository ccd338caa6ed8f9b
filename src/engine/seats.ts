import { crc32 } from 'node:zlib'
import type { Json } from '../protocol/json.js'
import { MAX_IN_FLIGHT } from '../protocol/limits.js'
import { type Refusal, refuse } from '../rules/rules.js'
import type { Game } from './game.js'
import type { Entrant } from './log-format.js'
import { errorAnswer, type Reply } from './replies.js'
import { type FoldState, newSeat, type Seat } from './state.js'

export const DEFAULT_MAX_PLAYERS = 100
const MAX_REPLACED_SESSIONS = 32
const REPLACED = refuse('replaced', 'This player has joined on a newer connection.')
export const BATTLE_OVER = errorAnswer('battle_over')
const NOT_STARTED = errorAnswer('not_started')
const PAUSED = errorAnswer('paused')

export function dropped(node: string, link: number, { code, message }: Refusal): Reply {
  return { type: 'dropped', node, link, code, message: message ?? 'The rules refused this player.' }
}

/** Who sits in a battle, which connection speaks for each, and what each was answered. */
export class Seats {
  readonly #state: FoldState
  readonly #game: Game
  readonly #seats: Map<string, Seat>
  /** Connections that resumed their session after the end, when a seat no longer changes. */
  readonly #resumedLate = new Set<string>()

  constructor(state: FoldState, game: Game) {
    this.#state = state
    this.#game = game
    this.#seats = new Map(state.seats.map((seat) => [seat.player.id, seat]))
  }

  seatOf(player: string): Seat | undefined {
    return this.#seats.get(player)
  }

  /** Why a player can't come in. None of these reasons ever lifts, so even a stale fold is right about them. */
  bar(player: string): Refusal | undefined {
    const seat = this.#seats.get(player)
    if (seat) return seat.player.kicked ? refuse('kicked', 'An operator removed this player.') : undefined
    const { teams, config } = this.#game.context
    if (teams.length > 0) return refuse('not_on_roster', 'This player is on no roster of the battle.')
    const cap = config.maxPlayers ?? DEFAULT_MAX_PLAYERS
    return this.#seats.size < cap ? undefined : refuse('battle_full', `The battle has its ${cap} players.`)
  }

  join(node: string, link: number, id: string, entrant: Entrant, replies: Reply[]): void {
    const seat = this.#seats.get(id) ?? newSeat(id, this.#seats.size, null)
    const resumed = entrant.session !== undefined && entrant.session === seat.session
    const over = this.#state.world.endReason !== null
    const abandoned = resumed
      ? (entrant.attempt ?? 0) < seat.attempt
      : entrant.session !== undefined && seat.replaced.includes(crc32(entrant.session))
    const refusal = over ? undefined : abandoned ? REPLACED : (this.bar(id) ?? this.#admit(seat, entrant))
    if (refusal) {
      replies.push(dropped(node, link, refusal))
      return
    }
    if (!over) {
      if (seat.node !== null) replies.push(dropped(seat.node, seat.link, REPLACED))
      this.#changeSession(seat, entrant.session ?? null)
      Object.assign(seat, { node, link, attempt: entrant.attempt ?? 0 })
      seat.player.online = true
    } else if ((entrant.session ?? null) === seat.session) this.#resumedLate.add(`${node} ${link}`)
    replies.push({ type: 'joined', node, link, lastSeq: seat.lastSeq, resumed })
  }

  /** Joins that name no session can't be told apart, and count as one. */
  #changeSession(seat: Seat, session: string | null): void {
    // In format 1 a session could come back, and its logs must fold as they did.
    if (session !== seat.session && this.#state.format > 1) {
      if (seat.session !== null)
        seat.replaced = [...seat.replaced, crc32(seat.session)].slice(-MAX_REPLACED_SESSIONS)
      seat.foreignSeq = seat.lastSeq
    }
    seat.session = session
  }

  #admit(seat: Seat, { name, stats }: Entrant): Refusal | undefined {
    if (seat.player.joined) return undefined
    const { players } = this.#game.context
    const absent = seat.player
    const player = { ...absent, name: name ?? absent.id, joined: true, online: true }
    players[player.index] = player
    const refusal = this.#game.join(player, stats ?? {})
    if (!refusal) {
      seat.player = player
      this.#state.seats[player.index] = seat
      this.#seats.set(player.id, seat)
    } else if (this.#seats.has(player.id)) players[player.index] = absent
    else players.pop()
    return refusal
  }

  act(node: string, link: number, id: string, seq: number, action: Json, replies: Reply[]): void {
    const state = this.#state
    const seat = this.#seats.get(id)
    const lastSeq = seat?.lastSeq ?? 0
    const over = state.world.endReason !== null
    const seated = seat?.node === node && seat.link === link
    // A retired connection has been told so, and its client resends on the new one.
    if (!over && !seated) return
    const isOwn = (seated || this.#resumedLate.has(`${node} ${link}`)) && seq > (seat?.foreignSeq ?? 0)
    let answer: string | undefined
    if (isOwn && seq <= lastSeq)
      answer = seq > lastSeq - MAX_IN_FLIGHT ? seat?.answers[seq % MAX_IN_FLIGHT] : undefined
    else if (over) answer = BATTLE_OVER
    else if (seat && seq === lastSeq + 1) {
      answer = state.paused ? PAUSED : state.nowMs < 0 ? NOT_STARTED : this.#game.act(seat.player, action)
      // Filled from the start, since a hole would come back from a checkpoint as null.
      if (seq === 1) seat.answers[0] = ''
      seat.answers[seq % MAX_IN_FLIGHT] = answer
      seat.lastSeq = seq
    }
    if (answer !== undefined) {
      replies.push({ type: 'ack', node, link, seq, answer })
      return
    }
    replies.push(dropped(node, link, refuse('bad_seq', `The next seq is ${lastSeq + 1}, not ${seq}.`)))
    this.leave(node, link, id)
  }

  leave(node: string, link: number, id: string): void {
    const seat = this.#seats.get(id)
    this.#resumedLate.delete(`${node} ${link}`)
    if (this.#state.world.endReason !== null || seat?.node !== node || seat.link !== link) return
    seat.node = null
    seat.player.online = false
  }
}
