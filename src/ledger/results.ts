import { chunksOf } from '../store/mysql/chunks.js'
import { NOW, run } from '../store/mysql/plain-sql.js'
import type { Shard } from '../store/mysql/shard.js'
import type { Db } from '../store/mysql/tables.js'

export const PLAYERS_PER_READ = 1000

const WRITE_RESULTS = `insert into \`lasthit_results\`
  (player_id, battle_id, event, team, guild, contribution, place, ended_at, paid_at) values ?`

export interface Payee {
  readonly player: string
  readonly team: string | null
  readonly contribution: number
  readonly rank: number | null
  readonly grants: readonly { readonly item: string; readonly amount: number; readonly tier: string }[]
}

/** What a closed battle owes. */
export interface Payout {
  readonly battleId: string
  readonly event: string | null
  readonly endedAt: number
  readonly payees: readonly Payee[]
}

/** What counts results toward events. The ledger knows nothing else of rankings or guilds. */
export interface Scoring {
  /** Runs in the transaction that writes the results. Returns the guild that each player's counts toward. */
  record(db: Db, payout: Payout, payees: readonly Payee[]): Promise<ReadonlyMap<string, string | null>>
  onCommitted(shard: Shard, payout: Payout): void
}

/** Call it in the transaction of the grants. It fails with a duplicate key if one was written before. */
export async function writeResults(
  db: Db,
  payout: Payout,
  payees: readonly Payee[],
  scoring?: Scoring,
): Promise<void> {
  const { battleId, event, endedAt } = payout
  const guilds = await scoring?.record(db, payout, payees)
  const results = payees.map(({ player, team, contribution, rank }) => {
    return [player, battleId, event, team, guilds?.get(player) ?? null, contribution, rank, endedAt, NOW]
  })
  await run(db, WRITE_RESULTS, [results])
}

/** Which of these players, all of one shard, have their result and grants from a battle, or had them by a time. */
export async function readPaid(
  shard: Shard,
  battleId: string,
  players: readonly string[],
  paidBy = Number.MAX_SAFE_INTEGER,
): Promise<string[]> {
  const paid: string[] = []
  for (const chunk of chunksOf(players, PLAYERS_PER_READ)) {
    const rows = await shard.read((db) =>
      db
        .selectFrom('lasthit_results')
        .select('player_id')
        .where('player_id', 'in', chunk)
        .where('battle_id', '=', battleId)
        .where('paid_at', '<=', paidBy)
        .execute(),
    )
    paid.push(...rows.map((row) => row.player_id))
  }
  return paid
}
