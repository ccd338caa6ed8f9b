import { z } from 'zod'
import type { Json } from '../protocol/json.js'
import { type Clock, clockSchema } from '../protocol/messages.js'
import { Mirror } from '../protocol/patch.js'
import type { Fold } from './fold.js'
import type { Verdict } from './verdict.js'

const bar = { hp: z.number(), maxHp: z.number() }

/** What a list of battles takes from a view, if the view has it. */
const highlightsSchema = z.object({
  name: z.string().max(200).nullable().catch(null),
  hp: bar.hp.nullable().catch(null),
  maxHp: bar.maxHp.nullable().catch(null),
  teams: z
    .array(z.object({ id: z.string().max(128), ...bar, score: z.number().optional().catch(undefined) }))
    .max(16)
    .catch([]),
})

/** A battle at a glance, kept in its row a few seconds behind the log. */
export const summarySchema = z.object({
  name: z.string().nullable(),
  hp: z.number().nullable(),
  maxHp: z.number().nullable(),
  teams: z.array(z.object({ id: z.string(), ...bar, score: z.number().optional() })),
  players: z.int(),
  online: z.int(),
  actions: z.int().optional().describe('How many its players have sent, refused ones included.'),
  clock: clockSchema,
  endsAt: z.iso.datetime().nullable().describe('When it times out; null while paused.'),
})
export type Summary = z.infer<typeof summarySchema>

export function clockOf({ state, ended }: Fold): Clock {
  const clock = { timeMs: state.nowMs, deadlineMs: state.deadlineMs, paused: state.paused }
  if (ended || !state.pausedFor.includes('maintenance')) return clock
  return { ...clock, maintenance: { message: state.maintenanceMessage ?? null } }
}

export function countActions({ state }: Fold): number {
  return state.seats.reduce((sum, { lastSeq }) => sum + lastSeq, 0)
}

/** The view as clients get it. It throws for one that JSON can't hold. */
export function shownView(fold: Fold): Json {
  return new Mirror(fold.shown.view()).state
}

/** Brings a stored summary up to the end, for a battle whose closer died before it could. It needs no rules. */
export function summarizeEnd(stored: Summary, { outcome, state, timeMs, awards }: Verdict): Summary {
  if (outcome.reason === 'void') return stored
  return {
    ...stored,
    ...highlightsSchema.parse({ ...(state as object) }),
    players: Math.max(stored.players, awards.filter(({ rank }) => rank !== null).length),
    online: 0,
    clock: { ...stored.clock, timeMs },
  }
}

export function summarize(fold: Fold, view: unknown = fold.shown.view()): Summary {
  const { seats, paused, zeroStamp, deadlineMs } = fold.state
  return {
    ...highlightsSchema.parse({ ...(fold.shown.forOutsiders(view) as object) }),
    players: seats.filter(({ player }) => player.joined).length,
    online: fold.ended ? 0 : seats.filter(({ player }) => player.online).length,
    actions: countActions(fold),
    clock: clockOf(fold),
    endsAt: paused ? null : new Date(zeroStamp + deadlineMs).toISOString(),
  }
}
