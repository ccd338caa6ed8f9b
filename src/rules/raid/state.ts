import { type MoveView, viewMoves } from '../combat/config.js'
import { type Field, type FighterView, viewFighter } from '../combat/field.js'
import { type HitLog, type HitsView, viewHits } from '../combat/hits.js'
import type { BattleFacts } from '../rules.js'
import type { Boss } from './boss.js'
import type { RaidConfig } from './config.js'

export interface RaidState<Stats = unknown> {
  boss: Boss
  field: Field<Stats>
  hits: HitLog
  killer: string | null
}

export interface RaidView extends HitsView {
  readonly name: string
  readonly hp: number
  readonly maxHp: number
  /** Each begins when the boss has its `hp` or less. */
  readonly phases: readonly { readonly name: string; readonly hp: number }[]
  /** The index of the current phase; -1 before the first. */
  readonly phase: number
  readonly debuffUntilMs: number
  /** When the next counter-attack lands; 0 if none is coming. */
  readonly counterAtMs: number
  readonly moves: readonly MoveView[]
  /** In the order that they joined. */
  readonly players: readonly FighterView[]
}

export function viewRaid({ boss, field, hits }: RaidState, battle: BattleFacts<RaidConfig>): RaidView {
  const { config } = battle
  return {
    name: config.name,
    hp: boss.hp,
    maxHp: config.hp,
    phases: config.phases.map(({ name }, index) => ({ name, hp: boss.thresholds[index] ?? 0 })),
    phase: boss.phase,
    debuffUntilMs: boss.debuffUntilMs,
    counterAtMs: boss.counterAtMs,
    moves: viewMoves(config),
    players: battle.players.map((player) => viewFighter(field, player, config)),
    ...viewHits(hits, battle),
  }
}
