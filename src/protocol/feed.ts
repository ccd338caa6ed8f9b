import { z } from 'zod'
import type { Json } from './json.js'
import { leaguesMessageSchema } from './league-feed.js'
import { clockSchema, outcomeSchema } from './messages.js'
import type { Patch } from './patch.js'
import { itemSchema } from './values.js'

const bar = { hp: z.number(), maxHp: z.number() }

const rewardSchema = z.object({
  player: z.string(),
  items: z.array(itemSchema),
  paid: z.boolean().describe('The items are in the player’s inventory.'),
})

const figuresSchema = z.object({
  name: z.string().nullable(),
  hp: bar.hp.nullable(),
  maxHp: bar.maxHp.nullable(),
  teams: z.array(z.object({ id: z.string(), ...bar })),
  players: z.int(),
  online: z.int(),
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
  z.object({ type: z.literal('rewards'), rewards: z.array(rewardSchema) }),
  z.object({ type: z.literal('paid'), players: z.array(z.string()) }),
  z.object({
    type: z.literal('lobby'),
    page: z.int(),
    pages: z.int(),
    delayMs: z.int(),
    partial: z.boolean().describe('A shard is away, and its battles are missing.'),
    battles: z.array(lobbyBattleSchema),
    rankings: z.array(eventRankingSchema),
  }),
  leaguesMessageSchema,
])

export type FeedMessage = z.infer<typeof feedMessageSchema>
export type ShownReward = z.infer<typeof rewardSchema>
export type Figures = z.infer<typeof figuresSchema>
export type LobbyBattle = z.infer<typeof lobbyBattleSchema>
export type EventRanking = z.infer<typeof eventRankingSchema>
export type LobbyPage = Omit<Extract<FeedMessage, { type: 'lobby' }>, 'type'>

/** An ended battle's public view over time. */
export interface ReplayBody {
  readonly rules: string
  readonly outcome: z.infer<typeof outcomeSchema>
  readonly deadlineMs: number
  /** The view before anything happened. */
  readonly state: Json
  /** Each patch applies to the view before it. The last makes the final view. */
  readonly frames: readonly { readonly timeMs: number; readonly patch: Patch }[]
}
