import { findBattle, type StoredBattle } from '../../battle/battle-rows.js'
import { refundReasonOf } from '../../battle/costs/holds.js'
import { foldFromCheckpoint } from '../../battle/log/log-rows.js'
import { type UsedHolds, usedHolds } from '../../engine/holds.js'
import { isParked, orPark } from '../../engine/parking.js'
import { settleHolds } from '../../ledger/holds/settle.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { IS_UNDECIDED, readHolds } from '../audit/holds.js'
import { quoted, SCAN_TIMEOUT_MS } from '../audit/report.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

const DEEDS = { returned: 'refunded', used: 'kept', open: 'held again until the battle ends' }

/** Brings each hold that has not been returned into line with its battle, as that is now. */
export async function* unsettledHolds(recovery: Recovery): AsyncGenerator<Finding> {
  const { shards, onGrant } = recovery
  for (const shard of shards.all) {
    for await (const players of idsIn(shard, 'lasthit_holds', 'player_id')) {
      // Read before the battles: a hold that is decided by now is in a log that is read afterwards.
      const holds = await readKept(shard, players)
      for (const battle of new Set(holds.map((hold) => hold.battle_id))) {
        const stored = await findBattle(shards.of(battle), battle)
        const used = stored ? await usedBy(recovery, stored) : []
        if (!used) continue
        const verdict = stored?.verdict
        const reason = verdict ? refundReasonOf(verdict) : 'unused'
        for (const { purpose, status, undecided, ...key } of holds.filter((h) => h.battle_id === battle)) {
          const { player_id: player, hold } = key
          // Its own job sees to it. A host's battle may be about to exist.
          if (undecided && !verdict && (stored || purpose === 'host')) continue
          const isUsed = used.some(([holder, numbers]) => holder === player && numbers.includes(hold))
          const due = !isUsed ? 'returned' : verdict ? 'used' : 'open'
          if (due === status) continue
          const settlement = { player, battle, only: hold, used: isUsed ? [hold] : [], reason }
          yield {
            what: `A cost of player ${quoted(player)} in battle ${quoted(battle)} is ${DEEDS[due]}.`,
            async repair() {
              await shard.use((db) =>
                db
                  .updateTable('lasthit_holds')
                  .set({ status: 'open' })
                  .where((eb) => eb.and({ ...key, status }))
                  .execute(),
              )
              if (due !== 'open') await settleHolds(shard, settlement, onGrant)
            },
          }
        }
      }
    }
  }
}

/** Writes off each cost that a battle uses and the player no longer bears. They may have spent it again by now. */
export async function* lostHolds(recovery: Recovery): AsyncGenerator<Finding> {
  for (const home of recovery.shards.all) {
    for await (const ids of idsIn(home, 'lasthit_battles', 'id')) {
      const charging = await home.use((db) =>
        db
          .selectFrom('lasthit_battles')
          .select('id')
          .where('id', 'in', ids)
          .where('definition', 'like', '%"takesHolds":true%')
          .execute(),
      )
      for (const { id } of charging) yield* lostIn(recovery, home, id)
    }
  }
}

async function* lostIn(recovery: Recovery, home: Shard, battle: string): AsyncGenerator<Finding> {
  const stored = await findBattle(home, battle)
  const used = stored && (await usedBy(recovery, stored))
  if (!used) {
    const what = `The costs of battle ${quoted(battle)} are not checked, as its log does not fold with the rules given.`
    yield { what, loss: { kind: 'cost', battle } }
    return
  }
  for (const [shard, holders] of recovery.shards.group(used, ([player]) => player)) {
    const players = holders.map(([player]) => player)
    const rows = await readHolds(shard, battle, players)
    for (const [player, holds] of holders) {
      for (const hold of holds) {
        const row = rows.find((found) => found.player_id === player && found.hold === hold)
        if (row && (row.status !== 'returned' || row.purpose === 'lost')) continue
        // The battle has ended meanwhile, and may have returned it.
        if (row && !stored.verdict && (await findBattle(home, battle))?.verdict) continue
        const key = { player_id: player, battle_id: battle, hold }
        const status = stored.verdict ? 'used' : 'open'
        yield {
          what: `Player ${quoted(player)} has a cost back that battle ${quoted(battle)} used (hold ${hold}). It is not taken again.`,
          loss: { kind: 'cost', player, battle },
          async repair() {
            await shard.use((db) =>
              db
                .insertInto('lasthit_holds')
                .values({ ...key, purpose: 'lost', status, seat_group: null, taken_at: NOW_MS })
                .onDuplicateKeyUpdate({ purpose: 'lost' })
                .execute(),
            )
          },
        }
      }
    }
  }
}

/** What the outcome keeps, or else all that the log has used so far. Undefined if the log does not fold. */
async function usedBy({ shards, rules }: Recovery, stored: StoredBattle): Promise<UsedHolds | undefined> {
  const { definition, verdict } = stored
  if (verdict) return verdict.usedHolds ?? []
  try {
    const fold = await foldFromCheckpoint(shards.of(definition.id), rules.pinnedBy(definition), definition)
    return fold.ended ? (orPark(() => fold.verdict()).usedHolds ?? []) : usedHolds(fold.state, () => true)
  } catch (error) {
    if (isParked(error) || (error instanceof LasthitError && error.code === 'rules_unavailable')) return
    throw error
  }
}

function readKept(shard: Shard, players: readonly string[]) {
  return shard.use(
    (db) =>
      db
        .selectFrom('lasthit_holds')
        .select(['player_id', 'battle_id', 'hold', 'purpose', 'status', IS_UNDECIDED.as('undecided')])
        .where('player_id', 'in', players)
        .where('status', '!=', 'returned')
        .execute(),
    SCAN_TIMEOUT_MS,
  )
}
