import { crc32 } from 'node:zlib'
import type { Json } from '../protocol/json.js'
import { MAX_IN_FLIGHT } from '../protocol/limits.js'
import { type Refusal, refuse } from '../rules/rules.js'
import type { Definition } from './definition.js'
import type { Game } from './game.js'
import { HOLD_LAPSED, holdsOf, isReleased } from './holds.js'
import type { Entrant, Payment } from './log-format.js'
import { errorAnswer, isResult, type Reply } from './replies.js'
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

/**
 * As `player` sees it, if one is named. A kick frees a seat, and one is kept for a host who has not come. A battle
 * that began in format 1 does neither, since its log must fold as it did.
 */
export function seatsTaken(
  { format = 1, host }: Definition,
  seats: readonly Seat[],
  player?: string,
): number {
  if (format === 1) return seats.length
  const isKept = host !== null && host !== player && !seats.some((seat) => seat.player.id === host)
  return seats.filter((seat) => !seat.player.kicked).length + (isKept ? 1 : 0)
}

/** Who sits in a battle, which connection speaks for each, and what each was answered. */
export class Seats {
  readonly #state: FoldState
  readonly #definition: Definition
  readonly #game: Game
  readonly #joinNeedsHold: boolean
  readonly #seats: Map<string, Seat>
  /** Connections that resumed their session after the end, when a seat no longer changes. */
  readonly #resumedLate = new Set<string>()

  constructor(state: FoldState, game: Game, definition: Definition) {
    this.#definition = definition
    this.#state = state
    this.#game = game
    this.#joinNeedsHold = definition.seatLimit !== undefined || Boolean(game.prices?.join.length)
    this.#seats = new Map(state.seats.map((seat) => [seat.player.id, seat]))
  }

  seatOf(player: string): Seat | undefined {
    return this.#seats.get(player)
  }

  /** Whether the player's next join must come with a hold. */
  owesEntry(player: string): boolean {
    return (
      this.#joinNeedsHold && player !== this.#game.context.host && !this.#seats.get(player)?.player.joined
    )
  }

  /** Why a player can't come in. Only `battle_full` ever lifts, so even a stale fold is right about the others. */
  bar(player: string): Refusal | undefined {
    const seat = this.#seats.get(player)
    if (seat) return seat.player.kicked ? refuse('kicked', 'An operator removed this player.') : undefined
    const { teams, config } = this.#game.context
    if (teams.length > 0) return refuse('not_on_roster', 'This player is on no roster of the battle.')
    const cap = config.maxPlayers ?? DEFAULT_MAX_PLAYERS
    return seatsTaken(this.#definition, this.#state.seats, player) < cap
      ? undefined
      : refuse('battle_full', `The battle has its ${cap} players.`)
  }

  join(
    node: string,
    link: number,
    id: string,
    entrant: Entrant,
    payment: Payment | undefined,
    replies: Reply[],
  ): void {
    const seat = this.#seats.get(id) ?? newSeat(id, this.#seats.size, null)
    const resumed = entrant.session !== undefined && entrant.session === seat.session
    const over = this.#state.world.endReason !== null
    const abandoned = resumed
      ? (entrant.attempt ?? 0) < seat.attempt
      : entrant.session !== undefined && seat.replaced.includes(crc32(entrant.session))
    const refusal = over
      ? undefined
      : abandoned
        ? REPLACED
        : (this.bar(id) ?? this.#admitIfPaid(seat, entrant, payment))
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

  #admitIfPaid(seat: Seat, entrant: Entrant, payment?: Payment): Refusal | undefined {
    const { id } = seat.player
    if (!this.owesEntry(id)) return this.#admit(seat, entrant)
    if (typeof payment === 'object') return refuse(payment.code, payment.message)
    if (payment === undefined || isReleased(this.#state, id, payment)) return HOLD_LAPSED
    const refusal = this.#admit(seat, entrant)
    if (!refusal) holdsOf(this.#state, id).entry = payment
    return refusal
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

  act(
    node: string,
    link: number,
    id: string,
    seq: number,
    action: Json,
    payment: Payment | undefined,
    replies: Reply[],
  ): void {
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
    else if (isReleased(state, id, payment)) {
      this.#drop(node, link, id, HOLD_LAPSED, replies)
      return
    } else if (seat && seq === lastSeq + 1) {
      answer = state.paused ? PAUSED : state.nowMs < 0 ? NOT_STARTED : this.#actIfPaid(seat, action, payment)
      // Filled from the start, since a hole would come back from a checkpoint as null.
      if (seq === 1) seat.answers[0] = ''
      seat.answers[seq % MAX_IN_FLIGHT] = answer
      seat.lastSeq = seq
    }
    if (answer !== undefined) replies.push({ type: 'ack', node, link, seq, answer })
    else this.#drop(node, link, id, refuse('bad_seq', `The next seq is ${lastSeq + 1}, not ${seq}.`), replies)
  }

  #actIfPaid({ player }: Seat, action: Json, payment?: Payment): string {
    if (typeof payment === 'object') return errorAnswer(payment.code, payment.message)
    const answer = this.#game.act(player, action, payment !== undefined)
    if (payment !== undefined && isResult(answer)) holdsOf(this.#state, player.id).used.push(payment)
    return answer
  }

  #drop(node: string, link: number, id: string, why: Refusal, replies: Reply[]): void {
    replies.push(dropped(node, link, why))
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
