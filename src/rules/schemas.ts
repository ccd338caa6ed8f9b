import { z } from 'zod'
import type { MoveType } from './combat/config.js'
import type { ElixirResult } from './combat/elixir.js'
import type { CooldownsView } from './combat/field.js'
import type { AttackResult } from './combat/hits.js'
import type { SupportResult } from './combat/support.js'
import { guildWarActionSchema } from './guild-war/config.js'
import type { GuildWarView } from './guild-war/state.js'
import { raidActionSchema } from './raid/config.js'
import type { RaidView } from './raid/state.js'

const moveType = z.enum(['attack', 'heal', 'buff', 'debuff', 'revive', 'elixir'] satisfies MoveType[])
const bar = { hp: z.int(), maxHp: z.int() }

const hit = z
  .object({
    player: z.string(),
    atMs: z.int(),
    damage: z.int(),
    critical: z.boolean(),
    hpBefore: z.int(),
    hpAfter: z.int(),
  })
  .meta({ title: 'Hit' })

const fighter = {
  id: z.string(),
  name: z.string(),
  online: z.boolean(),
  contribution: z.int(),
  ...bar,
  returnsAtMs: z.int().describe('0 unless knocked out.'),
  buffUntilMs: z.int(),
}

const combat = {
  name: z.string(),
  moves: z.array(z.object({ type: moveType, cooldownMs: z.int() }).meta({ title: 'MoveView' })),
  notableHits: z.array(hit).describe('The five heaviest so far, in no order.'),
  lastHits: z.array(hit).describe('The final ten, oldest first. Empty until the battle is over.'),
}

const raidView: z.ZodType<RaidView> = z.object({
  ...combat,
  ...bar,
  phases: z.array(z.object({ name: z.string(), hp: z.int() }).meta({ title: 'PhaseView' })),
  phase: z.int().describe('The index of the current phase; -1 before the first.'),
  debuffUntilMs: z.int(),
  counterAtMs: z.int().describe('When the next counter-attack lands; 0 if none is coming.'),
  players: z.array(z.object(fighter).meta({ title: 'FighterView' })),
})

const guildWarView: z.ZodType<GuildWarView> = z.object({
  ...combat,
  teams: z.array(
    z.object({ id: z.string(), ...bar, score: z.int(), combo: z.int() }).meta({ title: 'GuildView' }),
  ),
  players: z.array(
    z.object({ ...fighter, team: z.string(), joined: z.boolean() }).meta({ title: 'MemberView' }),
  ),
})

const privateView: z.ZodType<CooldownsView> = z
  .object({ readyAtMs: z.partialRecord(moveType, z.int()) })
  .meta({ title: 'CooldownsView' })

const moveResult = z.object({ readyAtMs: z.int().describe('When the move is ready again.') })
const attackResult: z.ZodType<AttackResult> = moveResult
  .extend({ damage: z.int(), critical: z.boolean() })
  .meta({ title: 'AttackResult' })
const supportResult: z.ZodType<SupportResult> = moveResult
  .extend({ target: z.string(), restored: z.int() })
  .meta({ title: 'SupportResult' })
const elixirResult: z.ZodType<ElixirResult> = moveResult
  .extend({ restored: z.int() })
  .meta({ title: 'ElixirResult' })

/** By the type of the action. */
const results = {
  attack: attackResult,
  heal: supportResult,
  buff: supportResult,
  revive: supportResult,
  elixir: elixirResult,
}

/** All that a client of a raid sends and sees. */
export const raidSchema = z.object({
  view: raidView.meta({ title: 'RaidView' }),
  privateView,
  action: raidActionSchema,
  results: z.object({ ...results, debuff: moveResult.meta({ title: 'MoveResult' }) }),
})

export const guildWarSchema = z.object({
  view: guildWarView.meta({ title: 'GuildWarView' }),
  privateView,
  action: guildWarActionSchema,
  results: z.object(results),
})
