import type { Definition } from '../../engine/definition.js'
import type { Award, Verdict } from '../../engine/verdict.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db } from '../../store/mysql/tables.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

const PLAYERS_PER_READ = 200

type Stage = 'paying' | 'late' | 'paid'

/** Compares what each outcome planned with what every shard holds, in both directions. */
export class GrantAudit {
  readonly #shards: Shards
  readonly #report: AuditReport
  /** For each shard, how many results it had for each battle before the audit, less those that a plan explains. */
  readonly #unexplained: Map<Shard, Map<string, number>>

  private constructor(shards: Shards, report: AuditReport, counts: Map<Shard, Map<string, number>>) {
    this.#shards = shards
    this.#report = report
    this.#unexplained = counts
  }

  static async begin(shards: Shards, report: AuditReport): Promise<GrantAudit> {
    const counts = new Map<Shard, Map<string, number>>()
    for (const shard of shards.all) counts.set(shard, await shard.use(countResults, SCAN_TIMEOUT_MS))
    return new GrantAudit(shards, report, counts)
  }

  async check({ id, event }: Definition, { awards }: Verdict, stage: Stage): Promise<void> {
    const { breaches, notes } = this.#report
    const groups = [...chunksOf(awards, PLAYERS_PER_READ)].flatMap((chunk) => [
      ...this.#shards.group(chunk, (award) => award.player),
    ])
    for (const [shard, planned] of groups) {
      const delivered = await shard.use((db) => readDelivered(db, id, planned), SCAN_TIMEOUT_MS)
      const counts = this.#unexplained.get(shard)
      counts?.set(id, (counts.get(id) ?? 0) - delivered.size)
      for (const { player, team, contribution, rank, grants } of planned) {
        const what = `what battle ${quoted(id)} owes player ${quoted(player)} on shard ${shard.index}`
        const found = delivered.get(player)
        const expected = JSON.stringify({ event, team, contribution, rank, grants })
        if (found === undefined && stage === 'paying') notes.push(`${what} is still pending`)
        else if (found === undefined)
          breaches.push(`${what} is ${stage === 'late' ? 'long pending' : 'missing'}`)
        else if (found !== expected) breaches.push(`${what} is ${expected}, but the shard has ${found}`)
      }
    }
  }

  /** For a battle that the audit leaves out. */
  skip(id: string): void {
    for (const counts of this.#unexplained.values()) counts.delete(id)
  }

  async finish(): Promise<void> {
    const { breaches } = this.#report
    for (const [shard, counts] of this.#unexplained) {
      for (const [battle, count] of counts) {
        if (count > 0)
          breaches.push(
            `shard ${shard.index} has ${count} results that battle ${quoted(battle)} did not plan`,
          )
      }
      for (const row of await shard.use(readStrayGrants, SCAN_TIMEOUT_MS)) {
        const what = `${row.amount} of ${quoted(row.item)} for player ${quoted(row.player_id)}`
        breaches.push(
          `shard ${shard.index} has ${what} from battle ${quoted(row.source_id)}, with no result beside it`,
        )
      }
    }
  }
}

async function countResults(db: Db): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('lasthit_results')
    .select(({ fn }) => ['battle_id', fn.countAll<number>().as('count')])
    .groupBy('battle_id')
    .execute()
  return new Map(rows.map((row) => [row.battle_id, row.count]))
}

/** Each player's result and grants, as JSON. Results are read first, so a delivery in between can't be half seen. */
async function readDelivered(
  db: Db,
  battleId: string,
  awards: readonly Award[],
): Promise<Map<string, string>> {
  const players = awards.map((award) => award.player)
  const results = await db
    .selectFrom('lasthit_results')
    .select(['player_id', 'event', 'team', 'contribution', 'place as rank'])
    .where('player_id', 'in', players)
    .where('battle_id', '=', battleId)
    .execute()
  const ledger = await db
    .selectFrom('lasthit_ledger')
    .select(['player_id', 'item', 'amount', 'reason'])
    .where('player_id', 'in', players)
    .where('source_kind', '=', 'battle')
    .where('source_id', '=', battleId)
    .orderBy('source_index')
    .execute()
  return new Map(
    results.map(({ player_id, ...result }) => {
      const rows = ledger.filter((row) => row.player_id === player_id)
      const grants = rows.map(({ item, amount, reason }) => ({ item, amount, tier: reason }))
      return [player_id, JSON.stringify({ ...result, grants })]
    }),
  )
}

function readStrayGrants(
  db: Db,
): Promise<{ player_id: string; source_id: string; item: string; amount: number }[]> {
  return db
    .selectFrom('lasthit_ledger as l')
    .leftJoin('lasthit_results as r', (join) =>
      join.onRef('r.player_id', '=', 'l.player_id').onRef('r.battle_id', '=', 'l.source_id'),
    )
    .select(['l.player_id', 'l.source_id', 'l.item', 'l.amount'])
    .where('l.source_kind', '=', 'battle')
    .where('r.player_id', 'is', null)
    .execute()
}
