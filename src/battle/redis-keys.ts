import { createHash } from 'node:crypto'

export interface BattleKeys {
  readonly inbox: string
  readonly channel: string
}

// The braces are a hash tag, which keeps a battle's keys on one node of a Cluster. The ID is escaped so that
// it can't close them.
function prefix(battleId: string): string {
  return `lasthit:{${encodeURIComponent(battleId)}}`
}

export function mutexKey(battleId: string): string {
  return `${prefix(battleId)}:mutex`
}

/** These also derive from the seed, so two deployments that share a Redis and a battle ID never mix their logs. */
export function battleKeys({ id, seed }: { id: string; seed: string }): BattleKeys {
  const nonce = createHash('sha256').update(`redis:${seed}`).digest('hex').slice(0, 16)
  return { inbox: `${prefix(id)}:inbox:${nonce}`, channel: `${prefix(id)}:news:${nonce}` }
}
