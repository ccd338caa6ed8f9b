import { type Battle, type BattleFacts, type Player, type Refusal, refuse, type Standing } from '../rules.js'
import type { CombatConfig, MoveType } from './config.js'
import type { FighterStats, TicketStats } from './damage.js'
import { addCapped } from './numbers.js'

export interface Fighter<Stats = unknown> {
  readonly seat: number
  /** The index of the fighter's team; 0 in a raid. */
  readonly side: number
  readonly stats: FighterStats & Stats
  hp: number
  contribution: number
  /** The number of the fighter's latest credit, which breaks ties. */
  lastCredit: number
  /** A move that is not listed is ready. */
  readyAtMs: Partial<Record<MoveType, number>>
  buffUntilMs: number
  returnsAtMs: number
  timerSet: boolean
}

/** The players of a battle, as both modes keep them. */
export interface Field<Stats = unknown> {
  /** By seat; null for someone on a roster who has not come. */
  fighters: (Fighter<Stats> | null)[]
  /** How many fighters of each side have HP left. */
  standing: number[]
  credits: number
}

export interface FighterView {
  readonly id: string
  readonly name: string
  readonly online: boolean
  readonly contribution: number
  /** 0 while knocked out. */
  readonly hp: number
  readonly maxHp: number
  /** 0 unless knocked out. */
  readonly returnsAtMs: number
  readonly buffUntilMs: number
}

/** A player's private view in both modes. */
export interface CooldownsView {
  /** The battle time at which each move is ready again. One that is unused, or has no cooldown, is left out. */
  readonly readyAtMs: Readonly<Partial<Record<MoveType, number>>>
}

const COOLDOWN = refuse('cooldown')
const KNOCKED_OUT = refuse('knocked_out')

export function newField<Stats>({ players, teams }: BattleFacts): Field<Stats> {
  return {
    fighters: players.map(() => null),
    standing: teams.length > 0 ? teams.map(() => 0) : [0],
    credits: 0,
  }
}

export function enter<Stats>(
  field: Field<Stats>,
  player: Player,
  ticket: TicketStats & Stats,
  { config, teams }: BattleFacts<CombatConfig>,
): undefined {
  const stats = { ...ticket, attack: ticket.attack ?? config.attack, hp: ticket.hp ?? config.playerHp }
  const fighter: Fighter<Stats> = {
    seat: player.index,
    side: player.team === null ? 0 : teams.findIndex((team) => team.id === player.team),
    stats,
    hp: stats.hp,
    contribution: 0,
    lastCredit: 0,
    readyAtMs: { attack: 0, heal: 0, buff: 0, debuff: 0, revive: 0 },
    buffUntilMs: 0,
    returnsAtMs: 0,
    timerSet: false,
  }
  field.fighters[player.index] = fighter
  countStanding(field, fighter, 1)
}

export function fighterAt<Stats>(field: Field<Stats>, seat: number): Fighter<Stats> {
  const fighter = field.fighters[seat]
  if (!fighter) throw new Error(`seat ${seat} has no fighter`)
  return fighter
}

export function fighterNamed<Stats>(
  field: Field<Stats>,
  id: string,
  { players }: BattleFacts,
): Fighter<Stats> | undefined {
  return field.fighters[players.findIndex((player) => player.id === id)] ?? undefined
}

export function checkReady(fighter: Fighter, move: MoveType, nowMs: number): Refusal | undefined {
  if (fighter.hp === 0) return KNOCKED_OUT
  return nowMs < (fighter.readyAtMs[move] ?? 0) ? COOLDOWN : undefined
}

/** Starts the move's cooldown and credits what it achieved. Returns when the move is ready again. */
export function spend(
  field: Field,
  fighter: Fighter,
  move: MoveType,
  readyAtMs: number,
  credit: number,
): number {
  fighter.readyAtMs[move] = readyAtMs
  if (credit > 0) {
    fighter.contribution = addCapped(fighter.contribution, credit)
    fighter.lastCredit = ++field.credits
  }
  return readyAtMs
}

export function buffPercent(fighter: Fighter, { config, nowMs }: BattleFacts<CombatConfig>): number {
  return nowMs < fighter.buffUntilMs ? (config.skills.buff?.percent ?? 0) : 0
}

export function wound(field: Field, fighter: Fighter, damage: number, battle: Battle<CombatConfig>): void {
  fighter.hp = Math.max(0, fighter.hp - damage)
  if (fighter.hp > 0) return
  countStanding(field, fighter, -1)
  fighter.buffUntilMs = 0
  fighter.returnsAtMs = battle.nowMs + battle.config.knockOutMs
  // A revived fighter's timer is still set. Reusing it keeps timers to one each, however often they fall.
  if (!fighter.timerSet) battle.schedule(fighter.returnsAtMs, 'return', fighter.seat)
  fighter.timerSet = true
}

export function raise(field: Field, fighter: Fighter, hp: number): void {
  fighter.hp = hp
  fighter.returnsAtMs = 0
  countStanding(field, fighter, 1)
}

export function onReturnTimer(field: Field, seat: number, battle: Battle): void {
  const fighter = fighterAt(field, seat)
  fighter.timerSet = fighter.returnsAtMs > battle.nowMs
  if (fighter.timerSet) battle.schedule(fighter.returnsAtMs, 'return', seat)
  else if (fighter.hp === 0) raise(field, fighter, fighter.stats.hp)
}

function countStanding({ standing }: Field, { side }: Fighter, change: number): void {
  standing[side] = (standing[side] ?? 0) + change
}

/** Everyone who joined and was not kicked, best first. Of two equals, the first to get there ranks higher. */
export function rank(field: Field, { players }: BattleFacts): Standing[] {
  return players
    .filter((player) => player.joined && !player.kicked)
    .map(({ id, index }) => ({ player: id, fighter: fighterAt(field, index) }))
    .sort(({ fighter: a }, { fighter: b }) => b.contribution - a.contribution || a.lastCredit - b.lastCredit)
    .map(({ player, fighter }) => ({ player, contribution: fighter.contribution }))
}

/** Times, not what is left of them, so that it changes only when the player acts. */
export function viewCooldowns(
  { field }: { field: Field },
  player: Player,
  { config }: BattleFacts<CombatConfig>,
): CooldownsView {
  const all = fighterAt(field, player.index).readyAtMs
  const readyAtMs: Partial<Record<MoveType, number>> = {}
  for (const key in all) {
    const move = key as MoveType
    const atMs = all[move] ?? 0
    if (atMs > 0 && (move === 'attack' ? config : config.skills[move])?.cooldownMs) readyAtMs[move] = atMs
  }
  return { readyAtMs }
}

export function viewFighter(field: Field, player: Player, { playerHp }: CombatConfig): FighterView {
  const fighter = field.fighters[player.index]
  return {
    id: player.id,
    name: player.name,
    online: player.online,
    contribution: fighter?.contribution ?? 0,
    hp: fighter?.hp ?? playerHp,
    maxHp: fighter?.stats.hp ?? playerHp,
    returnsAtMs: fighter?.returnsAtMs ?? 0,
    buffUntilMs: fighter?.buffUntilMs ?? 0,
  }
}
