import type { Definition, Draft } from '../../engine/definition.js'
import { Prices } from '../../engine/prices.js'
import type { HoldId } from '../../ledger/holds/hold.js'
import type { Rules } from '../../rules/rules.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import { needsOf } from '../job-kinds.js'
import type { BattleParts } from '../parts.js'

/** Runs `create` once the host has paid and has a seat, and returns the cost unless it has stored the battle. */
export async function withHostHold(
  { shards, holds }: Pick<BattleParts, 'shards' | 'holds'>,
  draft: Draft,
  rules: Rules,
  create: (hostHold?: number) => Promise<void>,
): Promise<void> {
  const { id, host, seatLimit, takesHolds, config } = draft
  const items = takesHolds ? new Prices(rules, config).host : []
  if (host === null || (items.length === 0 && !seatLimit)) return create()
  const hold = await holds.take({
    ...{ player: host, battle: id, purpose: 'host', reason: 'host' },
    ...{ items, seatLimit, needs: needsOf(draft) },
  })
  const created = create(hold.hold)
  // A creation that failed may have committed all the same.
  const isUsed = created.then(
    () => true,
    () => decideHostHold(shards.of(id), hold),
  )
  await holds.follow(hold, isUsed)
  return created
}

/** Call it in the transaction that stores the battle. It fails with a duplicate key if the hold was given up. */
export async function useHostHold(db: Db, { id, host, hostHold }: Definition): Promise<void> {
  if (host === null || hostHold === undefined) return
  await db
    .insertInto('lasthit_host_holds')
    .values({ battle_id: id, host_id: host, hold: hostHold, used: 1 })
    .execute()
}

/** Whether a battle was created with the hold. If not, none can be from now on. */
export async function decideHostHold(shard: Shard, { battle, player, hold }: HoldId): Promise<boolean> {
  const key = { battle_id: battle, host_id: player, hold }
  const { used } = await shard.read(async (db) => {
    await db
      .insertInto('lasthit_host_holds')
      .values({ ...key, used: 0 })
      .onDuplicateKeyUpdate({ hold })
      .execute()
    return db
      .selectFrom('lasthit_host_holds')
      .select('used')
      .where((eb) => eb.and(key))
      .executeTakeFirstOrThrow()
  })
  return used === 1
}
