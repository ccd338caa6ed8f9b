import { z } from 'zod'
import type { Json } from './json.js'
import { leaguesMessageSchema } from './league-feed.js'
import { clockSchema, outcomeSchema } from './messages.js'
import type { Patch } from './patch.js'
import { itemSchema } from './values.js'

const bar = { hp: z.number(), maxHp: z.number() }

const rewardSchema = z.object({
  player: z.string(),
  items: z.array(itemSchema.extend({ reversed: z.literal(true).optional() })),
  paid: z.boolean().describe('The items have reached the player’s inventory.'),
})

const rosterEntrySchema = z.object({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  kicked: z.boolean(),
  rank: z.int().nullable().describe('From 1. Null for a player whom the rules do not rank, or not yet.'),
  contribution: z.number().nullable(),
})

const figuresSchema = z.object({
  name: z.string().nullable(),
  hp: bar.hp.nullable(),
  maxHp: bar.maxHp.nullable(),
  teams: z.array(z.object({ id: z.string(), ...bar, score: z.number().optional() })),
  players: z.int(),
  online: z.int(),
  actions: z.int().optional(),
  clock: clockSchema,
})

const lobbyBattleSchema = z.object({
  id: z.string(),
  rules: z.string(),
  event: z.string().nullable(),
  status: z.enum(['scheduled', 'active', 'parked', 'ended']),
  figures: figuresSchema.nullable().describe('Null on a delayed feed, until the node has some old enough.'),
  outcome: outcomeSchema.nullable(),
  winnerName: z.string().nullable(),
  waiting: z.boolean().describe('A store is away, and the battle’s clock stands still.'),
  found: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe('A player whom the search found.'),
})

const standingSchema = z.object({ rank: z.int(), id: z.string(), name: z.string(), total: z.number() })

const eventRankingSchema = z.object({
  event: z.string(),
  players: z.array(standingSchema),
  guilds: z.array(standingSchema),
})

/** What spectators get beside the messages that they share with players. */
export const feedMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('watching'), delayMs: z.int(), event: z.string().nullable() }),
  z.object({ type: z.literal('roster'), players: z.array(rosterEntrySchema) }),
  z.object({ type: z.literal('rosterPatch'), patch: z.unknown() as z.ZodType<Patch> }),
  z.object({ type: z.literal('acted'), actions: z.int().describe('How many the players have sent in all.') }),
  z.object({ type: z.literal('rewards'), rewards: z.array(rewardSchema) }),
  z.object({ type: z.literal('paid'), players: z.array(z.string()) }),
  z.object({
    type: z.literal('lobby'),
    page: z.int(),
    pages: z.int(),
    delayMs: z.int(),
    partial: z.boolean().describe('A shard is away, and its battles are missing.'),
    more: z.boolean().describe('There are more open battles than all the pages hold.'),
    battles: z.array(lobbyBattleSchema),
    rankings: z.array(eventRankingSchema),
  }),
  leaguesMessageSchema,
])

export type FeedMessage = z.infer<typeof feedMessageSchema>
export type ShownReward = z.infer<typeof rewardSchema>
export type RosterEntry = z.infer<typeof rosterEntrySchema>
export type Figures = z.infer<typeof figuresSchema>
export type LobbyBattle = z.infer<typeof lobbyBattleSchema>
export type EventRanking = z.infer<typeof eventRankingSchema>
export type LobbyPage = Omit<Extract<FeedMessage, { type: 'lobby' }>, 'type'>

/** An ended battle's public view over time. */
export interface ReplayBody {
  readonly rules: string
  readonly outcome: z.infer<typeof outcomeSchema>
  /** As it was at the end. */
  readonly deadlineMs: number
  /** What the frames show for a moment was true at most this long before it. */
  readonly gapMs: number
  /** The view before anything happened. */
  readonly state: Json
  readonly opening: { readonly roster: readonly RosterEntry[]; readonly deadlineMs: number }
  /** Each patch applies to the view before it. The last makes the final view. */
  readonly frames: readonly ReplayStep[]
}

export interface ReplayStep {
  readonly timeMs: number
  readonly patch: Patch
  /** Applies to the roster before it. */
  readonly roster: Patch
  readonly deadlineMs: number
  /** Set on the last frames, each of which is one action. */
  readonly ending?: true
}
