import { sql } from 'kysely'
import { readBattle } from '../../battle/battle-rows.js'
import { loadVerdict } from '../../battle/closing/outcome-rows.js'
import { JOBS } from '../../battle/job-kinds.js'
import { LasthitError } from '../../protocol/errors.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { quoted, SCAN_TIMEOUT_MS } from '../audit/report.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

const RESULTS_PER_READ = 500

interface Planned {
  readonly battle: string
  readonly player: string
}

/** Delivers again each result and grant that an outcome plans and the player's shard lacks. */
export async function* lostGrants(recovery: Recovery): AsyncGenerator<Finding> {
  const { shards } = recovery
  for (const home of shards.all) {
    for await (const ids of idsIn(home, 'lasthit_outcomes', 'battle_id')) {
      const owed = new Map<string, number>()
      for (const { battle } of await undelivered(shards, await plannedBy(home, ids)))
        owed.set(battle, (owed.get(battle) ?? 0) + 1)
      for (const [id, players] of owed) {
        const what = `Battle ${quoted(id)} pays again those of its players who lack their result: ${players}.`
        yield { what, repair: () => pay(recovery, home, id) }
      }
    }
  }
}

async function plannedBy(home: Shard, ids: readonly string[]): Promise<Planned[]> {
  const rows = await home.use(
    (db) => db.selectFrom('lasthit_outcomes').selectAll().where('battle_id', 'in', ids).execute(),
    SCAN_TIMEOUT_MS,
  )
  const planned: Planned[] = []
  for (const { battle_id: battle, verdict } of rows)
    for (const { player } of (await loadVerdict(home, battle, verdict)).awards)
      planned.push({ battle, player })
  return planned
}

async function undelivered(shards: Shards, planned: readonly Planned[]): Promise<Planned[]> {
  const keyOf = ({ player, battle }: Planned): string => JSON.stringify([player, battle])
  const delivered = new Set<string>()
  for (const [shard, group] of shards.group(planned, ({ player }) => player)) {
    for (const chunk of chunksOf(group, RESULTS_PER_READ)) {
      const query = sql<Planned>`SELECT player_id AS player, battle_id AS battle FROM lasthit_results
        WHERE (player_id, battle_id) IN (${sql.join(chunk.map(({ player, battle }) => sql`(${player}, ${battle})`))})`
      const { rows } = await shard.use((db) => query.execute(db), SCAN_TIMEOUT_MS)
      for (const row of rows) delivered.add(keyOf(row))
    }
  }
  return planned.filter((result) => !delivered.has(keyOf(result)))
}

async function pay({ delivery }: Recovery, home: Shard, id: string): Promise<void> {
  const { definition, verdict } = await readBattle(home, id)
  if (!verdict) throw new LasthitError('unavailable', `${home.name} has lost an outcome just now.`)
  const payout = { battleId: id, event: definition.event, endedAt: verdict.end.stamp, payees: verdict.awards }
  // One grant that fails must not keep a shard closed. Nodes go on trying, and their alerts tell of it.
  if ((await delivery.deliver(payout, 'again', () => {})) !== null)
    await home.use((db) => enqueue(db, [{ owner: id, kind: JOBS.pay, key: '' }]))
}
