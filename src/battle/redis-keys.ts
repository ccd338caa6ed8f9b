import type { Shard } from '../store/mysql/shard.js'

export interface BattleKeys {
  readonly inbox: string
  readonly channel: string
  readonly mutex: string
}

/** They change with the namespace of the battle's shard, so keep them no longer than it stays the same. */
export function battleKeys({ timeline: { namespace } }: Shard, battleId: string): BattleKeys {
  // The braces are a hash tag, which keeps a battle's keys on one node of a Cluster. The ID is escaped so that
  // it can't close them.
  const prefix = `lasthit:{${encodeURIComponent(battleId)}}`
  return {
    inbox: `${prefix}:inbox:${namespace}`,
    channel: `${prefix}:news:${namespace}`,
    mutex: `${prefix}:mutex:${namespace}`,
  }
}
