import { REWARD_SOURCES } from '../../features/events/closing/rewards.js'
import type { Debt } from '../../ledger/delivery.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

/** Compares what events' frozen ranks owe with the ledger, in both directions. */
export class RankRewardAudit {
  readonly #shards: Shards
  readonly #report: AuditReport
  /** For each event, how many ledger rows it had before the audit, less those that its ranks explain. */
  readonly #unexplained = new Map<string, number>()

  private constructor(shards: Shards, report: AuditReport) {
    this.#shards = shards
    this.#report = report
  }

  static async begin(shards: Shards, report: AuditReport): Promise<RankRewardAudit> {
    const audit = new RankRewardAudit(shards, report)
    for (const shard of shards.all) {
      const rows = await shard.use(
        (db) =>
          db
            .selectFrom('lasthit_ledger')
            .select(({ fn }) => ['source_id', fn.countAll<number>().as('count')])
            .where('source_kind', 'in', Object.values(REWARD_SOURCES))
            .groupBy('source_id')
            .execute(),
        SCAN_TIMEOUT_MS,
      )
      for (const { source_id, count } of rows) audit.#count(source_id, count)
    }
    return audit
  }

  async check({ source, payees }: Debt, status: 'paying' | 'closed'): Promise<void> {
    for (const [shard, group] of this.#shards.group(payees, (payee) => payee.player)) {
      const players = group.map((payee) => payee.player)
      const rows = await shard.use((db) =>
        db
          .selectFrom('lasthit_ledger')
          .select(['player_id', 'item', 'amount', 'reason'])
          .where('player_id', 'in', players)
          .where((eb) => eb.and({ source_kind: source.kind, source_id: source.id }))
          .orderBy('source_index')
          .execute(),
      )
      this.#count(source.id, -rows.length)
      for (const { player, grants } of group) {
        const paid = rows
          .filter((row) => row.player_id === player)
          .map(({ item, amount, reason }) => ({ item, amount, tier: reason }))
        const what = `what event ${quoted(source.id)} owes player ${quoted(player)} on shard ${shard.index}`
        const [due, found] = [JSON.stringify(grants), JSON.stringify(paid)]
        if (paid.length === 0 && status === 'paying') this.#report.notes.push(`${what} is still pending`)
        else if (due !== found) this.#report.breaches.push(`${what} is ${due}, but the shard has ${found}`)
      }
    }
  }

  skip(event: string): void {
    this.#unexplained.delete(event)
  }

  finish(): void {
    for (const [event, count] of this.#unexplained) {
      if (count > 0)
        this.#report.breaches.push(
          `event ${quoted(event)} has ${count} ledger rows that no final rank explains`,
        )
    }
  }

  #count(event: string, rows: number): void {
    this.#unexplained.set(event, (this.#unexplained.get(event) ?? 0) + rows)
  }
}
