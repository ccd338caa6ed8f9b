import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import type { Json } from '../protocol/json.js'
import { MAX_DURATION_MS } from '../protocol/limits.js'
import { maintenanceMessageSchema } from '../protocol/maintenance.js'
import { idSchema } from '../protocol/values.js'

/** The format that this version writes. It reads that and all before it. */
export const LOG_FORMAT = 2

export interface Entrant {
  readonly name?: string
  readonly stats?: Json
  readonly session?: string
  readonly attempt?: number
}

const reason = z.string().min(1).max(500)

export const orderSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.enum(['cancel', 'void']), reason }),
  z.strictObject({
    kind: z.enum(['pause', 'resume']),
    reason,
    maintenance: z
      .boolean()
      .optional()
      .describe('Means the pause for maintenance, and not the battle’s own.'),
    message: maintenanceMessageSchema.optional(),
  }),
  z.strictObject({ kind: z.literal('extend'), reason, byMs: z.int().positive().max(MAX_DURATION_MS) }),
  z.strictObject({ kind: z.literal('kick'), reason, player: idSchema }),
])

/** What an operator tells a battle to do. */
export type Order = z.infer<typeof orderSchema>

/** The number of the hold that was taken for a command, or why none could be. */
export type Payment = number | Unpaid
export type Unpaid = { readonly code: string; readonly message: string }

/** `link` tells apart the connections of the node whose batch holds the command. */
export type Command =
  | readonly [type: 'join', player: string, link: number, entrant: Entrant, payment?: Payment]
  | readonly [type: 'act', player: string, link: number, seq: number, action: Json, payment?: Payment]
  | readonly [type: 'leave', player: string, link: number]
  | readonly [type: 'release', player: string, link: number, hold: number]
  | readonly [type: 'order', id: string, link: number, order: Order]

export function paymentOf(command: Command): Payment | undefined {
  if (command[0] === 'act') return command[5]
  if (command[0] === 'join') return command[4]
  return command[0] === 'release' ? command[3] : undefined
}

/** What one node gathered. `serial` grows with each of its batches; `stamp` is epoch milliseconds. */
export type Batch = readonly [node: string, serial: number, stamp: number, commands: readonly Command[]]

/** A span of stamps in which a battle could not commit. */
export type Outage = readonly [from: number, to: number, cause: 'redis' | 'mysql' | 'stall' | 'parked']

/** One row of a battle's log, stored as JSON. Those of format 1 have only `hash` and `batches`. */
export interface Segment {
  readonly format?: number
  /** The writer's hash of the state before this segment; only in the segment that follows a checkpoint. */
  readonly hash?: string
  /** Left out of battle time, as far as they lie between the stamps here and before. Earliest first. */
  readonly outages?: readonly Outage[]
  /** The commands on which the writer's rules failed, counted from 0 through all batches. No fold runs them. */
  readonly threw?: readonly number[]
  /** A checksum of each reply, and of the ending. A void has none, since it is written without the rules. */
  readonly answers?: readonly number[]
  readonly batches: readonly Batch[]
}

/** A batch whose commands are still JSON text, as it travels through Redis. */
export interface RawBatch {
  readonly node: string
  readonly serial: number
  readonly stamp: number
  readonly commands: string
}

/**
 * For the segment at `position`, written past the outboxes. It bears no node's name: a node takes any batch of its
 * own in the log as proof of the earlier ones, and would drop one that still waits.
 */
export function directBatch(position: number, stamp: number, commands: readonly Command[]): RawBatch {
  return { node: 'direct', serial: position, stamp, commands: JSON.stringify(commands) }
}

export function encodeSegment(
  head: Omit<Segment, 'format' | 'batches'>,
  batches: readonly RawBatch[],
): string {
  const rows = batches.map((b) => `[${JSON.stringify(b.node)},${b.serial},${b.stamp},${b.commands}]`)
  return `${JSON.stringify({ format: LOG_FORMAT, ...head }).slice(0, -1)},"batches":[${rows.join(',')}]}`
}

/** For what only a later version can read. The battle is sound, so this does not park it. */
export function unknownFormat(what: string): LasthitError {
  return new LasthitError('format_unknown', `This node does not know ${what}. It needs a newer Lasthit.`)
}

export function checkFormat(format = 1): void {
  if (format > LOG_FORMAT) throw unknownFormat(`log format ${format}`)
}

export function isUnknownFormat(error: unknown): error is LasthitError {
  return error instanceof LasthitError && error.code === 'format_unknown'
}
