import { anonymizeFighter } from '../combat/anonymize.js'
import { configuredCosts } from '../combat/costs.js'
import {
  type ModeOptions,
  settle,
  standardDamage,
  statsSchemaOf,
  type TicketStats,
} from '../combat/damage.js'
import { drinkElixir } from '../combat/elixir.js'
import {
  buffPercent,
  type CooldownsView,
  checkReady,
  enter,
  type Fighter,
  fighterAt,
  newField,
  onReturnTimer,
  rank,
  spend,
  viewCooldowns,
} from '../combat/field.js'
import { type AttackResult, recordHit } from '../combat/hits.js'
import { noSuchSkill, support } from '../combat/support.js'
import { vouchFor } from '../combat/vouch.js'
import { payTier, standingsOf, withoutKicked } from '../rewards.js'
import {
  type Battle,
  type BattleFacts,
  type Dice,
  type Player,
  type Refusal,
  type Result,
  type Reward,
  type Rules,
  refuse,
} from '../rules.js'
import { counterAttack, currentPhase, newBoss, react } from './boss.js'
import { type RaidAction, type RaidConfig, raidActionSchema, raidConfigSchema } from './config.js'
import { type RaidState, type RaidView, viewRaid } from './state.js'

export type Raid<Stats = unknown> = Rules<
  RaidConfig,
  RaidState<Stats>,
  RaidAction,
  TicketStats & Stats,
  RaidView,
  CooldownsView
>

/** The raid under a name of your own, with your own damage formula. */
export function createRaid<Stats = unknown>(options: ModeOptions<Stats, RaidConfig>): Raid<Stats> {
  const formula = options.damage ?? standardDamage

  function attack(
    state: RaidState<Stats>,
    player: Player,
    fighter: Fighter<Stats>,
    battle: Battle<RaidConfig>,
  ): AttackResult {
    const { boss, field, hits } = state
    const { config, nowMs } = battle
    const weakness = nowMs < boss.debuffUntilMs ? (config.skills.debuff?.percent ?? 0) : 0
    const guard = currentPhase(boss, config)?.guardPercent ?? 0
    const roll = formula({ player, stats: fighter.stats, defender: null, battle })
    const hit = settle(roll, buffPercent(fighter, battle) + weakness, guard, boss.hp)
    boss.hp -= hit.damage
    recordHit(hits, player, hit, boss.hp, nowMs)
    react(boss, field, battle)
    if (boss.hp === 0) {
      state.killer = player.id
      battle.end('killed')
    }
    const readyAtMs = spend(field, fighter, 'attack', nowMs + config.cooldownMs, hit.damage)
    return { damage: hit.damage, critical: hit.critical, readyAtMs }
  }

  return vouchFor<Raid<Stats>>(options, {
    name: options.name,
    version: options.version,
    config: raidConfigSchema,
    action: raidActionSchema,
    stats: statsSchemaOf(options.stats),
    costs: configuredCosts,
    blankIsAbsent: true,
    setup: (battle) => ({
      boss: newBoss(battle.config),
      field: newField(battle),
      hits: { last: [], notable: [] },
      killer: null,
    }),
    join: ({ field }, player, stats, battle) => enter(field, player, stats, battle),
    act(state, player, action, battle) {
      const fighter = fighterAt(state.field, player.index)
      if (action.type === 'elixir') return drinkElixir(state.field, fighter, battle)
      const refusal = checkReady(fighter, action.type, battle.nowMs)
      if (refusal) return refusal
      switch (action.type) {
        case 'attack':
          return attack(state, player, fighter, battle)
        case 'debuff':
          return debuff(state, fighter, battle)
        default:
          return support(state.field, fighter, action, battle)
      }
    },
    timer({ boss, field }, { name, data }, battle) {
      if (name === 'counter') counterAttack(boss, field, battle)
      else onReturnTimer(field, Number(data), battle)
    },
    view: viewRaid,
    privateView: viewCooldowns,
    anonymize: anonymizeFighter,
    liveRanking: ({ field }, battle) => rank(field, battle),
    outcome: ({ killer, field }, _, battle) => ({
      winner: killer,
      winningTeam: null,
      ranking: rank(field, battle),
    }),
    // The engine does the same, except for a log of format 1.
    rewards: (_, result, battle) => withoutKicked(payRaid(result, battle), battle),
  })
}

function debuff(
  { boss, field }: RaidState,
  fighter: Fighter,
  { config, nowMs }: Battle<RaidConfig>,
): { readyAtMs: number } | Refusal {
  const skill = config.skills.debuff
  if (!skill) return noSuchSkill('debuff')
  if (nowMs < boss.debuffUntilMs) return refuse('bad_target', 'The boss already has a debuff.')
  boss.debuffUntilMs = nowMs + skill.durationMs
  return { readyAtMs: spend(field, fighter, 'debuff', nowMs + skill.cooldownMs, skill.contribution) }
}

function payRaid({ winner, ranking }: Result, battle: BattleFacts<RaidConfig> & Dice): Reward[] {
  const { rewards } = battle.config
  if (winner === null) return payTier('consolation', rewards.consolation, ranking, battle, 1)
  return [
    ...payTier('winner', rewards.winner, standingsOf([winner], ranking), battle),
    ...payTier('host', rewards.host, standingsOf([battle.host], ranking), battle),
    ...payTier('top', rewards.top, ranking, battle),
    ...payTier('participation', rewards.participation, ranking, battle, 1),
  ]
}

export const raid: Raid = createRaid({ name: 'raid', version: 1 })
