import { Cron } from 'croner'
import { z } from 'zod'

const MAX_LISTED_ROUNDS = 1000
/** A round that is paired this soon after its start was not missed: nodes look for work only once a second. */
export const GRACE_MS = 5000
/** How long players have to come to a late round, if `rosterLeadMs` is no shorter. */
const NOTICE_MS = 60_000

function cronOf(pattern: string, timezone: string): Cron {
  return new Cron(pattern, { timezone, mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' })
}

function faultOf(work: () => unknown): string | undefined {
  try {
    work()
  } catch (error) {
    return (error as Error).message
  }
}

const cronSchema = z.strictObject({
  cron: z
    .string()
    .max(200)
    .superRefine((pattern, context) => {
      // The library would take one with a colon for a date.
      const message = pattern.includes(':') ? 'is no cron expression' : faultOf(() => cronOf(pattern, 'UTC'))
      if (message) context.addIssue({ code: 'custom', message })
      else if (!cronOf(pattern, 'UTC').nextRun()) context.addIssue({ code: 'custom', message: 'never comes' })
    }),
  timeZone: z
    .string()
    .max(100)
    .refine(
      (timeZone) => !faultOf(() => new Intl.DateTimeFormat('en', { timeZone })),
      'is not the name of a time zone, such as Asia/Tokyo',
    ),
})

const listSchema = z
  .array(z.iso.datetime({ offset: true }))
  .min(1)
  .max(MAX_LISTED_ROUNDS)
  .superRefine((times, context) => {
    const index = times.findIndex((time, at) => Date.parse(time) <= Date.parse(times[at - 1] ?? ''))
    if (index !== -1)
      context.addIssue({ code: 'custom', path: [index], message: 'is not after the one before' })
  })

export const roundsSchema = z.union([listSchema, cronSchema], {
  error: 'must be a list of times with offsets, or have a cron and a timeZone',
})
export type Rounds = z.infer<typeof roundsSchema>

/** The first start that is later than `after`; infinity if there is none. */
export function startAfter(rounds: Rounds, after: number): number {
  const next = Array.isArray(rounds)
    ? rounds.map(Date.parse).find((time) => time > after)
    : cronOf(rounds.cron, rounds.timeZone).nextRun(new Date(after))?.getTime()
  return next ?? Number.POSITIVE_INFINITY
}

export interface Slot {
  readonly scheduledAt: number
  /** When the next round starts or the event closes, whichever is first. */
  readonly until: number
  readonly rosterLeadMs: number
  readonly maxLateMs: number
}

export interface RoundStart {
  readonly late: boolean
  readonly startsAt: number
  /** A war that begins later would be too late, or would run into the next round. */
  readonly latestStart: number
}

/** When a round that is paired now starts. Undefined means that it is skipped. */
export function planStart(slot: Slot, durationMs: number, now: number): RoundStart | undefined {
  const { scheduledAt, until, rosterLeadMs, maxLateMs } = slot
  const latestStart = Math.min(scheduledAt + maxLateMs, until - durationMs)
  const late = now > scheduledAt + GRACE_MS || now >= until
  const startsAt = late ? now + Math.min(rosterLeadMs, NOTICE_MS) : Math.max(scheduledAt, now)
  if (late && startsAt > latestStart) return undefined
  return { late, startsAt, latestStart: Math.max(latestStart, startsAt + GRACE_MS) }
}
