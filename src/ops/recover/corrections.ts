import { jobOf, listCorrections } from '../../features/corrections/correction.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { FLEET } from '../../store/mysql/shard-map.js'
import { SCAN_TIMEOUT_MS } from '../audit/report.js'
import type { Finding, Recovery } from './step.js'

/** Has nodes go through each corrected revision again. They leave alone every player whose shard kept its record. */
export async function* lostCorrections({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  if (behind.size === 0) return
  for (const revision of new Set((await listCorrections(shards, {})).map((one) => one.revision))) {
    yield {
      what: `Nodes will repeat what was lost of the correction of revision ${revision}.`,
      async repair() {
        for (const shard of shards.all) {
          await shard.use(
            (db) =>
              db
                .updateTable('lasthit_battles')
                .set({ corrected: 0 })
                .where('catalog_revision', '=', revision)
                .execute(),
            SCAN_TIMEOUT_MS,
          )
        }
        await shards.of(FLEET).use((db) => enqueue(db, [jobOf(revision)]))
      },
    }
  }
}
