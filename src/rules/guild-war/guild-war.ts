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
  fighterAt,
  fighterNamed,
  newField,
  onReturnTimer,
  rank,
  spend,
  viewCooldowns,
  wound,
} from '../combat/field.js'
import { type AttackResult, recordHit } from '../combat/hits.js'
import { addCapped } from '../combat/numbers.js'
import { support } from '../combat/support.js'
import { vouchFor } from '../combat/vouch.js'
import { withoutKicked } from '../rewards.js'
import { type Battle, isRefusal, type Player, type Refusal, type Rules, refuse } from '../rules.js'
import {
  type GuildWarAction,
  type GuildWarConfig,
  guildWarActionSchema,
  guildWarConfigSchema,
} from './config.js'
import { judgeWar, payWar } from './ending.js'
import { chain, guildAt, newGuild, onComboTimer, shieldPercent } from './guild.js'
import { type GuildWarState, type GuildWarView, viewGuildWar } from './state.js'

export type GuildWar<Stats = unknown> = Rules<
  GuildWarConfig,
  GuildWarState<Stats>,
  GuildWarAction,
  TicketStats & Stats,
  GuildWarView,
  CooldownsView
>

const NO_ENEMY = refuse('bad_target', 'An attack needs a standing enemy, or no target to strike the crystal.')

/** The guild war under a name of your own, with your own damage formula. */
export function createGuildWar<Stats = unknown>(
  options: ModeOptions<Stats, GuildWarConfig>,
): GuildWar<Stats> {
  const formula = options.damage ?? standardDamage

  function attack(
    state: GuildWarState<Stats>,
    player: Player,
    target: string | undefined,
    battle: Battle<GuildWarConfig>,
  ): AttackResult | Refusal {
    const { guilds, field, hits } = state
    const { config, nowMs } = battle
    const fighter = fighterAt(field, player.index)
    const own = guildAt(guilds, fighter.side)
    const enemy = guildAt(guilds, 1 - fighter.side)
    const victim = target === undefined ? null : fighterNamed(field, target, battle)
    if (victim !== null && (victim?.side !== enemy.side || victim.hp === 0)) return NO_ENEMY

    const roll = formula({ player, stats: fighter.stats, defender: victim?.stats ?? null, battle })
    const bonus = buffPercent(fighter, battle) + own.combo * config.combo.percent
    const hit = settle(roll, bonus, victim ? 0 : shieldPercent(enemy, field, config), (victim ?? enemy).hp)
    own.score = addCapped(own.score, hit.damage)
    if (victim) wound(field, victim, hit.damage, battle)
    else {
      enemy.hp -= hit.damage
      recordHit(hits, player, hit, enemy.hp, nowMs)
    }
    if (enemy.hp === 0) {
      state.breaker = player.id
      battle.end('killed')
    }
    const readyAtMs = spend(field, fighter, 'attack', nowMs + config.cooldownMs, hit.damage)
    return { damage: hit.damage, critical: hit.critical, readyAtMs }
  }

  return vouchFor<GuildWar<Stats>>(options, {
    name: options.name,
    version: options.version,
    config: guildWarConfigSchema,
    action: guildWarActionSchema,
    stats: statsSchemaOf(options.stats),
    blankIsAbsent: true,
    teams: { count: 2, maxSize: 50 },
    costs: configuredCosts,
    setup: (battle) => ({
      guilds: battle.teams.map((team, side) => newGuild(team, side, battle.config.hp)),
      field: newField(battle),
      hits: { last: [], notable: [] },
      breaker: null,
    }),
    join: ({ field }, player, stats, battle) => enter(field, player, stats, battle),
    act(state, player, action, battle) {
      const fighter = fighterAt(state.field, player.index)
      if (action.type === 'elixir') return drinkElixir(state.field, fighter, battle)
      const result =
        checkReady(fighter, action.type, battle.nowMs) ??
        (action.type === 'attack'
          ? attack(state, player, action.target, battle)
          : support(state.field, fighter, action, battle))
      if (!isRefusal(result)) chain(guildAt(state.guilds, fighter.side), fighter, battle)
      return result
    },
    timer({ guilds, field }, { name, data }, battle) {
      if (name === 'combo') onComboTimer(guildAt(guilds, Number(data)), battle)
      else onReturnTimer(field, Number(data), battle)
    },
    view: viewGuildWar,
    privateView: viewCooldowns,
    anonymize: anonymizeFighter,
    liveRanking: ({ field }, battle) => rank(field, battle),
    outcome: (state, _, battle) => judgeWar(state, battle),
    // The engine does the same, except for a log of format 1.
    rewards: (_, result, battle) => withoutKicked(payWar(result, battle), battle),
  })
}

export const guildWar: GuildWar = createGuildWar({ name: 'guild-war', version: 1 })
