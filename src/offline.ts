// What can be done with MySQL alone, beside running nodes or without any.

import { RuleBook } from './engine/rule-book.js'
import { type AuditReport, type AuditScope, auditShards } from './ops/audit/audit.js'
import type { ServerOptions } from './options.js'
import { readSettings } from './runtime/settings.js'
import { migrateShards } from './store/migrations/migrate.js'
import { MYSQL_SETTINGS, Shards, type ShardsMode } from './store/mysql/shards.js'

export async function withShards<T>(
  options: ServerOptions,
  work: (shards: Shards, rules: RuleBook) => Promise<T>,
  mode?: ShardsMode,
): Promise<T> {
  const rules = new RuleBook(options.rules)
  const shards = new Shards(readSettings(MYSQL_SETTINGS, options, process.env), options.shardOf, mode)
  try {
    return await work(shards, rules)
  } finally {
    await shards.close()
  }
}

/** Brings every shard's schema up to date. Returns a line about each shard. */
export async function migrate(options: ServerOptions = {}): Promise<string[]> {
  return migrateShards(readSettings(MYSQL_SETTINGS, options, process.env), options.shardOf)
}

/** Checks the guarantees against what MySQL holds. It writes nothing, so the shards may be replicas. */
export function audit(options: ServerOptions = {}, scope: AuditScope = {}): Promise<AuditReport> {
  return withShards(options, (shards, rules) => auditShards(shards, rules, scope), 'read-only')
}
