import type { Json } from '../protocol/json.js'
import type { Player } from '../rules/rules.js'
import type { Definition } from './definition.js'
import { type DiceState, seedDice } from './dice.js'
import type { PlayerHolds } from './holds.js'
import { checkFormat, type Outage } from './log-format.js'

/** The part of the state that hooks can change, and so the part that is undone when one throws. */
export interface World {
  game: unknown
  dice: DiceState
  /** Soonest first; of two at one time, the one set first. */
  timers: { atMs: number; name: string; data: Json }[]
  endReason: string | null
}

export interface Seat {
  player: { -readonly [K in keyof Player]: Player[K] }
  /** The connection that may act for the player; node is null while there is none. */
  node: string | null
  link: number
  session: string | null
  attempt: number
  /** Checksums of the latest sessions that lost the seat to another. They can't come back. */
  replaced: number[]
  /** Answers up to this `seq` went to earlier sessions. */
  foreignSeq: number
  lastSeq: number
  /** The latest answers, each at `seq % MAX_IN_FLIGHT`, as the JSON member that goes into the ack. */
  answers: string[]
}

/** Where in the log a battle ended. */
export interface EndMark {
  readonly position: number
  readonly stamp: number
  /** The action that ended it, if one did. */
  readonly player: string | null
  readonly seq: number | null
}

/** Everything that a log folds into. A checkpoint is this as JSON, with each Map as its entries. */
export interface FoldState {
  /** The format of the latest segment, which decides how it is folded. */
  format: number
  /** How many segments are folded. */
  position: number
  /** Counts toward the next checkpoint; zero at one. */
  work: number
  /** The latest stamp so far. */
  stamp: number
  /** The stamp at which battle time is zero. It moves on by the length of each pause and outage. */
  zeroStamp: number
  /** Logged outages that reach beyond `stamp`, for the next segment's writer to carry on. */
  outages: readonly Outage[]
  nowMs: number
  deadlineMs: number
  paused: boolean
  /** Each is lifted by itself, so the end of maintenance does not undo an operator's pause. */
  pausedFor: ('operator' | 'maintenance')[]
  /** For players, while it is paused for maintenance. */
  maintenanceMessage?: string
  world: World
  /** The hash of the world as `setup` left it. A checkpoint of format 1 has none. */
  setupHash?: string
  seats: Seat[]
  endMark: EndMark | null
  /** Each node's latest batch. */
  nodes: Map<string, { serial: number; stamp: number }>
  /** How much each player has put in the log: see `chargeCommand`. */
  usage: Map<string, number>
  /** The answer to each order, by its ID. */
  orders: Map<string, string | null>
  holds: Map<string, PlayerHolds>
}

export function newSeat(id: string, index: number, team: string | null): Seat {
  const player = { id, index, name: id, team, joined: false, online: false, kicked: false }
  return {
    player,
    node: null,
    link: 0,
    session: null,
    attempt: 0,
    lastSeq: 0,
    answers: [],
    replaced: [],
    foreignSeq: 0,
  }
}

export function initialState(definition: Definition): FoldState {
  const { teams, startsAt, createdAt, config, seed, host, hostHold, maintenance } = definition
  const zeroStamp = startsAt ?? createdAt
  const roster = teams.flatMap((team) => team.players.map((id) => ({ id, team: team.id })))
  return {
    format: 1,
    position: 0,
    work: 0,
    stamp: createdAt,
    zeroStamp,
    outages: [],
    nowMs: Math.min(0, createdAt - zeroStamp),
    deadlineMs: config.durationMs,
    paused: maintenance !== undefined,
    pausedFor: maintenance ? ['maintenance'] : [],
    maintenanceMessage: maintenance?.message ?? undefined,
    world: { game: null, dice: seedDice(seed, 'play'), timers: [], endReason: null },
    seats: roster.map(({ id, team }, index) => newSeat(id, index, team)),
    endMark: null,
    nodes: new Map(),
    usage: new Map(),
    orders: new Map(),
    holds: new Map(
      host === null || hostHold === undefined
        ? []
        : [[host, { entry: null, used: [hostHold], released: [] }]],
    ),
  }
}

export function saveState(state: FoldState): string {
  return JSON.stringify({
    ...state,
    nodes: [...state.nodes],
    usage: [...state.usage],
    orders: [...state.orders],
    holds: [...state.holds],
  })
}

export function loadState(text: string): FoldState {
  const state = JSON.parse(text)
  checkFormat(state.format)
  // The defaults are for a checkpoint of format 1.
  return {
    ...state,
    format: state.format ?? 1,
    outages: state.outages ?? [],
    seats: state.seats.map(({ replaced = [], foreignSeq = 0, ...seat }: Seat) => ({
      ...seat,
      replaced,
      foreignSeq,
    })),
    nodes: new Map(state.nodes),
    usage: new Map(state.usage),
    orders: new Map(state.orders),
    holds: new Map(state.holds),
  }
}
