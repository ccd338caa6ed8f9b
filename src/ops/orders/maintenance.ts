import pLimit from 'p-limit'
import { z } from 'zod'
import { readMaintenance, writeMaintenance } from '../../battle/maintenance-row.js'
import { clockOf } from '../../engine/summary.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import { UnreachableShards, unreachableSchema } from '../unreachable-shards.js'
import { giveOrder, type OperatorParts, openCurrent } from './give-order.js'

const CONCURRENCY = 32
const SCAN_MS = 30_000
/** After this many battles in a row have waited for a store, the rest of the shard is reported untried. */
const MAX_STALLS = 8

export const maintenanceReportSchema = z.object({
  complete: z.boolean().describe('False if a battle or a shard was missed; the same request again is safe.'),
  changed: z
    .int()
    .describe('Battles whose maintenance pause this request began, lifted or gave a new message.'),
  unchanged: z.int().describe('Battles that were already as asked, or over.'),
  stillPaused: z.array(z.string()).describe('After a resume: battles that an operator paused one by one.'),
  failed: z.array(z.object({ battle: z.string(), code: z.string(), message: z.string() })),
  unavailableShards: unreachableSchema.describe('Shards whose battles could not be listed.'),
})
export type MaintenanceReport = z.infer<typeof maintenanceReportSchema>

export interface Maintenance {
  readonly kind: 'pause' | 'resume'
  readonly reason: string
  readonly message?: string
  /** Leaves alone the battles that are scheduled for this time or later. */
  readonly startsBefore?: string
}

/** Begins or lifts the maintenance pause of every battle. A battle's own pause is a separate one. */
export async function orderAll(parts: OperatorParts, request: Maintenance): Promise<MaintenanceReport> {
  const { kind, reason, message } = request
  const startsBefore = request.startsBefore ? Date.parse(request.startsBefore) : null
  const unreachable = new UnreachableShards()
  const report: Omit<MaintenanceReport, 'complete' | 'unavailableShards'> = {
    changed: 0,
    unchanged: 0,
    stillPaused: [],
    failed: [],
  }

  const orderOne = async (id: string): Promise<void> => {
    const battle = await openCurrent(parts, id)
    const { fold } = battle
    const { maintenance } = await battle.read(() => clockOf(fold))
    const isAsAsked = kind === 'pause' ? maintenance?.message === (message ?? null) : !maintenance
    const needed = !fold.ended && !isAsAsked
    if (needed)
      await giveOrder(parts, battle, { kind, reason, maintenance: true, ...(message && { message }) })
    report[needed ? 'changed' : 'unchanged']++
    if (kind === 'resume' && (await battle.read(() => fold.state.paused && !fold.ended)))
      report.stillPaused.push(id)
  }

  const storeState = async (db: Db): Promise<void> => {
    const since = kind === 'pause' ? ((await readMaintenance(db)).since ?? Date.now()) : null
    await writeMaintenance(db, { since, starts_before: startsBefore, message: message ?? null })
  }

  const orderShard = async (shard: Shard): Promise<void> => {
    // First, so that every battle is either listed or created in the new state.
    await unreachable.around(shard, () => shard.use(storeState))
    const ids = (await unreachable.around(shard, () => listUnended(shard, startsBefore))) ?? []
    let stalls = 0
    const attempt = async (id: string): Promise<void> => {
      try {
        if (stalls >= MAX_STALLS) throw new LasthitError('unavailable', 'Not tried, as a store is away.')
        await orderOne(id)
        stalls = 0
      } catch (error) {
        if (!(error instanceof LasthitError)) throw error
        if (error.code === 'unavailable') stalls++
        if (error.code === 'battle_over') report.unchanged++
        else report.failed.push({ battle: id, code: error.code, message: error.message })
      }
    }
    const limit = pLimit(CONCURRENCY)
    await Promise.all(ids.map((id) => limit(attempt, id)))
  }

  await Promise.all(parts.shards.all.map(orderShard))
  const complete = report.failed.length === 0 && unreachable.list.length === 0
  return { complete, ...report, unavailableShards: unreachable.list }
}

/** Those that are due soonest come first. */
async function listUnended(shard: Shard, startsBefore: number | null): Promise<string[]> {
  const rows = await shard.use(
    (db) =>
      db
        .selectFrom('lasthit_battles')
        .select('id')
        .where('status', 'in', ['open', 'parked'])
        .where((eb) =>
          eb('starts_at', '<', startsBefore ?? Number.MAX_SAFE_INTEGER).or(
            'starts_at',
            '=',
            eb.ref('created_at'),
          ),
        )
        .orderBy('due_at')
        .execute(),
    SCAN_MS,
  )
  return rows.map((row) => row.id)
}
