import { z } from 'zod'
import { type Clock, clockSchema } from '../protocol/messages.js'
import type { Fold } from './fold/fold.js'

const bar = { hp: z.number(), maxHp: z.number() }

/** What a list of battles takes from a view, if the view has it. */
const highlightsSchema = z.object({
  name: z.string().max(200).nullable().catch(null),
  hp: bar.hp.nullable().catch(null),
  maxHp: bar.maxHp.nullable().catch(null),
  teams: z
    .array(z.object({ id: z.string().max(128), ...bar }))
    .max(16)
    .catch([]),
})

/** A battle at a glance, kept in its row a few seconds behind the log. */
export const summarySchema = z.object({
  name: z.string().nullable(),
  hp: z.number().nullable(),
  maxHp: z.number().nullable(),
  teams: z.array(z.object({ id: z.string(), ...bar })),
  players: z.int(),
  online: z.int(),
  clock: clockSchema,
  endsAt: z.iso.datetime().nullable().describe('When it times out; null while paused.'),
})
export type Summary = z.infer<typeof summarySchema>

export function clockOf({ state }: Fold): Clock {
  return { timeMs: state.nowMs, deadlineMs: state.deadlineMs, paused: state.paused }
}

export function summarize(fold: Fold): Summary {
  const { seats, paused, zeroStamp, deadlineMs } = fold.state
  return {
    ...highlightsSchema.parse({ ...(fold.view() as object) }),
    players: seats.filter(({ player }) => player.joined).length,
    online: fold.ended ? 0 : seats.filter(({ player }) => player.online).length,
    clock: clockOf(fold),
    endsAt: paused ? null : new Date(zeroStamp + deadlineMs).toISOString(),
  }
}
