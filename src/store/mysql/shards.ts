import { readCaFile } from '../../runtime/ca-file.js'
import type { Logger } from '../../runtime/log.js'
import type { Settings } from '../../runtime/settings.js'
import { Witnesses } from '../timeline/witnesses.js'
import { isUnavailable } from './errors.js'
import { checkShard } from './identity.js'
import { checkRowCounts, checkServer, readRisks } from './probes.js'
import { Shard, type ShardOptions } from './shard.js'
import { ShardMap, type ShardOf } from './shard-map.js'
import { parseMysqlUrl } from './url.js'

export const MYSQL_SETTINGS = ['mysqlUrls', 'mysqlTls', 'mysqlCaFile'] as const
export type MysqlSettings = Pick<Settings, (typeof MYSQL_SETTINGS)[number]>
export type ShardsMode = 'checked' | 'unchecked' | 'read-only'

export class Shards {
  readonly map: ShardMap
  readonly all: readonly Shard[]
  readonly witnesses: Witnesses

  /** Only the commands that set shards up or move them go `unchecked`. Those that only report are `read-only`. */
  constructor(settings: MysqlSettings, shardOf?: ShardOf, mode: ShardsMode = 'checked') {
    const { mysqlUrls, mysqlTls, mysqlCaFile } = settings
    const map = new ShardMap(mysqlUrls.length, shardOf)
    const tls = { required: mysqlTls, ca: mysqlCaFile ? readCaFile('mysqlCaFile', mysqlCaFile) : undefined }
    const readOnly = mode === 'read-only'
    const probed = new Set<Shard>()
    const check: ShardOptions['check'] = async (db, shard) => {
      await checkShard(db, shard.name, shard.index, map)
      if (readOnly) return
      await checkServer(db, shard.name, map.count)
      if (!probed.has(shard)) await checkRowCounts(db, shard.name)
      probed.add(shard)
      await shard.timeline.check(db)
    }
    // All are parsed before the first pool opens, since nothing could close it after a throw.
    for (const url of mysqlUrls) parseMysqlUrl(url, tls)
    const witnesses = new Witnesses(map.count, () => new Shards(settings, shardOf, 'unchecked'))
    this.witnesses = witnesses
    this.map = map
    this.all = mysqlUrls.map(
      (url, index) =>
        new Shard({ url, index, tls, readOnly, witnesses, check: mode === 'unchecked' ? undefined : check }),
    )
  }

  of(id: string): Shard {
    return this.all[this.map.indexOf(id)] as Shard
  }

  /** For a name that need not be an ID, such as a team's. A studio's `shardOf` may not know it. */
  find(name: string): Shard | undefined {
    try {
      return this.of(name)
    } catch {
      return undefined
    }
  }

  group<T>(items: Iterable<T>, idOf: (item: T) => string): Map<Shard, T[]> {
    const groups = new Map<Shard, T[]>()
    for (const item of items) {
      const shard = this.of(idOf(item))
      const group = groups.get(shard) ?? []
      group.push(item)
      groups.set(shard, group)
    }
    return groups
  }

  /** Checks every shard, and logs what an operator should know. It throws if none answers, or one is set up wrong. */
  async contact(log: Logger): Promise<void> {
    const warnOfRisks = async (shard: Shard): Promise<void> => {
      for (const reason of await shard.use((db) => readRisks(db, this.all.length)))
        log.warn({ store: shard.name, reason }, 'a shard is set up in a risky way')
    }
    const outages: Error[] = []
    for (const result of await Promise.allSettled(this.all.map(warnOfRisks))) {
      if (result.status === 'fulfilled') continue
      if (!isUnavailable(result.reason)) throw result.reason
      outages.push(result.reason)
    }
    if (outages.length === this.all.length) throw outages[0]
    for (const { message } of outages) log.warn({ reason: message }, 'starting with a shard down')
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((shard) => shard.close()))
  }
}
