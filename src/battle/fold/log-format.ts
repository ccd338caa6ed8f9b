import { z } from 'zod'
import type { Json } from '../../protocol/json.js'
import { MAX_DURATION_MS } from '../../protocol/limits.js'
import { idSchema } from '../../protocol/values.js'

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
  }),
  z.strictObject({ kind: z.literal('extend'), reason, byMs: z.int().positive().max(MAX_DURATION_MS) }),
  z.strictObject({ kind: z.literal('kick'), reason, player: idSchema }),
])

/** What an operator tells a battle to do. */
export type Order = z.infer<typeof orderSchema>

/** `link` tells apart the connections of the node whose batch holds the command. */
export type Command =
  | readonly [type: 'join', player: string, link: number, entrant: Entrant]
  | readonly [type: 'act', player: string, link: number, seq: number, action: Json]
  | readonly [type: 'leave', player: string, link: number]
  | readonly [type: 'order', id: string, link: number, order: Order]

/** What one node gathered. `serial` grows with each of its batches; `stamp` is epoch milliseconds. */
export type Batch = readonly [node: string, serial: number, stamp: number, commands: readonly Command[]]

/** One row of a battle's log, stored as JSON. */
export interface Segment {
  /** The writer's hash of the state before this segment; only in the segment that follows a checkpoint. */
  readonly hash?: string
  readonly batches: readonly Batch[]
}

/** A batch whose commands are still JSON text, which is all that its writer needs. */
export interface RawBatch {
  readonly node: string
  readonly serial: number
  readonly stamp: number
  readonly commands: string
}

export function encodeSegment(batches: readonly RawBatch[], hash?: string): string {
  const rows = batches.map((b) => `[${JSON.stringify(b.node)},${b.serial},${b.stamp},${b.commands}]`)
  return `{${hash ? `"hash":"${hash}",` : ''}"batches":[${rows.join(',')}]}`
}
