// Losses are kept on shard 0, so that a run which is killed forgets none.
import { hash } from 'node:crypto'
import type { Shard } from '../../store/mysql/shard.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { SCAN_TIMEOUT_MS } from '../audit/report.js'
import type { Finding } from './step.js'

declare module '../../store/mysql/tables.js' {
  interface Tables {
    lasthit_losses: { digest: string; found_at: number; loss: string }
  }
}

/** Something that a recovery could not bring back. */
export interface Loss extends NonNullable<Finding['loss']> {
  readonly foundAt: string
  readonly what: string
}

export async function recordLoss(first: Shard, { loss, what }: Finding): Promise<void> {
  const text = JSON.stringify({ ...loss, what })
  const digest = hash('sha256', text)
  await first.use((db) =>
    db
      .insertInto('lasthit_losses')
      .values({ digest, found_at: NOW_MS, loss: text })
      .onDuplicateKeyUpdate({ digest })
      .execute(),
  )
}

/** Of every recovery so far, newest first. */
export async function readLosses(first: Shard): Promise<Loss[]> {
  const rows = await first.use(
    (db) => db.selectFrom('lasthit_losses').selectAll().orderBy('found_at', 'desc').execute(),
    SCAN_TIMEOUT_MS,
  )
  return rows.map(({ found_at, loss }) => ({
    foundAt: new Date(found_at).toISOString(),
    ...JSON.parse(loss),
  }))
}
