export { z } from 'zod'
export type { Json } from '../protocol/json.js'
export { costSchema, type Item, idSchema, itemSchema } from '../protocol/values.js'
export type { MoveType, MoveView } from './combat/config.js'
export {
  type DamageFormula,
  type FighterStats,
  type ModeOptions,
  type Roll,
  type Strike,
  standardDamage,
} from './combat/damage.js'
export type { ElixirResult } from './combat/elixir.js'
export type { CooldownsView, FighterView } from './combat/field.js'
export type { AttackResult, Hit } from './combat/hits.js'
export { addCapped } from './combat/numbers.js'
export type { SupportResult } from './combat/support.js'
export type { GuildWarAction, GuildWarConfig, GuildWarConfigInput } from './guild-war/config.js'
export { createGuildWar, type GuildWar, guildWar } from './guild-war/guild-war.js'
export type { GuildView, GuildWarView, MemberView } from './guild-war/state.js'
export type { RaidAction, RaidConfig, RaidConfigInput } from './raid/config.js'
export { createRaid, type Raid, raid } from './raid/raid.js'
export type { RaidView } from './raid/state.js'
export {
  drawWeighted,
  payTier,
  type RewardRow,
  rewardRowSchema,
  standingsOf,
  tierSchema,
  withoutKicked,
} from './rewards.js'
export type * from './rules.js'
export { defineRules, isRefusal, refuse } from './rules.js'
