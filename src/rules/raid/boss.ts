import { type Field, type Fighter, wound } from '../combat/field.js'
import { percentOf } from '../combat/numbers.js'
import type { Battle } from '../rules.js'
import type { RaidConfig } from './config.js'

export interface Boss {
  hp: number
  /** The HP at or below which each phase begins. */
  thresholds: number[]
  /** The index of the current phase; -1 before the first. */
  phase: number
  debuffUntilMs: number
  /** When the counter-attack that is coming lands; 0 if none is. */
  counterAtMs: number
}

export function newBoss({ hp, phases }: RaidConfig): Boss {
  const thresholds = phases.map((phase) => percentOf(hp, phase.hpPercent))
  return { hp, thresholds, phase: -1, debuffUntilMs: 0, counterAtMs: 0 }
}

export function currentPhase(boss: Boss, { phases }: RaidConfig): RaidConfig['phases'][number] | undefined {
  return boss.phase < 0 ? undefined : phases[boss.phase]
}

/** What the boss does about a hit. A dead one passes through its phases, but strikes nobody. */
export function react(boss: Boss, field: Field, battle: Battle<RaidConfig>): void {
  const { config } = battle
  while (boss.hp <= (boss.thresholds[boss.phase + 1] ?? -1)) {
    boss.phase++
    const blast = currentPhase(boss, config)?.blast
    if (blast && boss.hp > 0) for (const fighter of standing(field)) wound(field, fighter, blast, battle)
  }
  // Only a hit sets the timer, so a raid that everyone has left writes nothing to its log.
  if (config.counter && boss.counterAtMs === 0 && boss.hp > 0) {
    boss.counterAtMs = battle.nowMs + config.counter.afterMs
    battle.schedule(boss.counterAtMs, 'counter')
  }
}

export function counterAttack(boss: Boss, field: Field, battle: Battle<RaidConfig>): void {
  const { config } = battle
  if (!config.counter) return
  boss.counterAtMs = 0
  const damage = percentOf(config.counter.damage, currentPhase(boss, config)?.counterPercent ?? 100)
  const spared = standing(field)
  for (let left = config.counter.targets; left > 0; left--) {
    const [victim] = spared.splice(Math.floor(battle.random() * spared.length), 1)
    if (!victim) return
    wound(field, victim, damage, battle)
  }
}

function standing({ fighters }: Field): Fighter[] {
  return fighters.filter((fighter): fighter is Fighter => fighter !== null && fighter.hp > 0)
}
