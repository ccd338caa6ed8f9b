// Whether a server, and any proxy in front of it, can keep the guarantees.

import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { IDLE_LIMIT_SECONDS } from './session.js'
import type { Db } from './tables.js'

export interface ServerFacts {
  readonly flush: number
  readonly binlog: number
  readonly sync: number
  readonly idleSeconds: number
  readonly version: string
}

const HOUR_MS = 60 * 60 * 1000

function unfit(name: string, why: string): LasthitError {
  return new LasthitError('not_durable', `${name} ${why}`)
}

export function faultOfServer(facts: ServerFacts, shardCount: number): string | undefined {
  const { flush, binlog, sync, idleSeconds, version } = facts
  // MariaDB's 3 flushes more often than 1. With a binlog, recovery rolls back whatever the binlog lost.
  if (![1, 3].includes(flush)) return 'could forget a commit. Set innodb_flush_log_at_trx_commit = 1.'
  if (binlog && sync !== 1) return 'could forget a commit. Set sync_binlog = 1.'
  if (binlog && shardCount > 1 && Number(/^8\.0\.(\d+)/.exec(version)?.[1]) < 30)
    return `runs MySQL ${version}, whose XA is not crash-safe with a binary log. Upgrade it to 8.0.30 or later.`
  if (idleSeconds > IDLE_LIMIT_SECONDS)
    return `ignores SET wait_timeout, so a frozen node would keep its locks for ${idleSeconds} s. Connect without the proxy.`
  return undefined
}

/** One statement, as it runs on every new connection. */
export async function checkServer(db: Db, name: string, shardCount: number): Promise<void> {
  const { rows } = await sql<ServerFacts>`
    SELECT @@innodb_flush_log_at_trx_commit AS \`flush\`, @@log_bin AS \`binlog\`, @@sync_binlog AS \`sync\`,
      @@wait_timeout AS idleSeconds, @@version AS version`.execute(db)
  const fault = faultOfServer(rows[0] as ServerFacts, shardCount)
  if (fault) throw unfit(name, fault)
}

/** A node learns that it lost a race from a statement that changed no row. */
export async function checkRowCounts(db: Db, name: string): Promise<void> {
  const { numAffectedRows } = await sql`UPDATE lasthit_shard SET id = id`.execute(db)
  if (numAffectedRows) {
    const remedy = 'Turn CLIENT_FOUND_ROWS off in the proxy (mysql-client_found_rows in ProxySQL).'
    throw unfit(name, `counts unchanged rows as changed, so two nodes could both win one race. ${remedy}`)
  }
}

/** What is risky about a server, but may be the operator's choice. */
export async function readRisks(db: Db, shardCount: number): Promise<string[]> {
  const { rows } = await sql<{ Variable_name: string; Value: string }>`SHOW GLOBAL VARIABLES
    WHERE Variable_name LIKE 'rpl_semi_sync_%' OR Variable_name = 'aurora_version'`.execute(db)
  return risksOf(Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value])), shardCount)
}

export function risksOf(variables: Readonly<Record<string, string>>, shardCount: number): string[] {
  const risks: string[] = []
  for (const prefix of ['rpl_semi_sync_source', 'rpl_semi_sync_master']) {
    if (variables[`${prefix}_enabled`] !== 'ON') continue
    const timeoutMs = Number(variables[`${prefix}_timeout`])
    if (timeoutMs < HOUR_MS)
      risks.push(`Replication turns asynchronous after ${timeoutMs} ms. Raise ${prefix}_timeout.`)
    if (variables[`${prefix}_wait_point`] === 'AFTER_COMMIT')
      risks.push(`A commit shows before a replica has it. Set ${prefix}_wait_point = AFTER_SYNC.`)
  }
  if (variables.aurora_version && shardCount > 1)
    risks.push('AWS advises against XA on Aurora, and guild changes across shards use it.')
  return risks
}
