import type { LasthitError } from '../../protocol/errors.js'
import { readCaFile } from '../../runtime/ca-file.js'
import type { Settings } from '../../runtime/settings.js'
import { Witnesses } from '../timeline/witnesses.js'
import { isUnavailable } from './errors.js'
import { checkShard } from './identity.js'
import { Shard, type ShardOptions } from './shard.js'
import { ShardMap, type ShardOf } from './shard-map.js'

export const MYSQL_SETTINGS = ['mysqlUrls', 'mysqlTls', 'mysqlCaFile'] as const
export type MysqlSettings = Pick<Settings, (typeof MYSQL_SETTINGS)[number]>

export class Shards {
  readonly map: ShardMap
  readonly all: readonly Shard[]
  readonly witnesses: Witnesses

  /** Only the commands that set shards up or move them go `unchecked`. */
  constructor(settings: MysqlSettings, shardOf?: ShardOf, mode: 'checked' | 'unchecked' = 'checked') {
    const { mysqlUrls, mysqlTls, mysqlCaFile } = settings
    const map = new ShardMap(mysqlUrls.length, shardOf)
    const ca = mysqlCaFile && readCaFile('mysqlCaFile', mysqlCaFile)
    const ssl = mysqlTls || ca ? { ca, rejectUnauthorized: true, verifyIdentity: true } : undefined
    const check: ShardOptions['check'] = async (db, shard) => {
      await checkShard(db, shard.name, shard.index, map)
      await shard.timeline.check(db)
    }
    const witnesses = new Witnesses(map.count, () => new Shards(settings, shardOf, 'unchecked'))
    this.witnesses = witnesses
    this.map = map
    this.all = mysqlUrls.map(
      (url, index) =>
        new Shard({ url, index, ssl, witnesses, check: mode === 'checked' ? check : undefined }),
    )
  }

  of(id: string): Shard {
    return this.all[this.map.indexOf(id)] as Shard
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

  /** Checks every shard, and returns why some can't be reached. It throws if none can, or if one is set up wrong. */
  async contact(): Promise<LasthitError[]> {
    const outages: LasthitError[] = []
    for (const result of await Promise.allSettled(this.all.map((shard) => shard.ping()))) {
      if (result.status === 'fulfilled') continue
      if (!isUnavailable(result.reason)) throw result.reason
      outages.push(result.reason)
    }
    if (outages.length === this.all.length) throw outages[0]
    return outages
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((shard) => shard.close()))
  }
}
