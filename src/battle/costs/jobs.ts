import pLimit from 'p-limit'
import { isUnknownFormat } from '../../engine/log-format.js'
import { isParked } from '../../engine/parking.js'
import { HOLD_JOB, type HoldId, holdOf } from '../../ledger/holds/hold.js'
import { readHolders } from '../../ledger/holds/settle.js'
import { JobFailure, type JobKind } from '../../store/jobs/job.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Battles } from '../battles.js'
import { readVerdict } from '../closing/outcome-rows.js'
import { JOBS, needsOf } from '../job-kinds.js'
import type { BattleParts } from '../parts.js'
import { decideHostHold } from './host-hold.js'

/** For each shard and battle. It leaves most of a shard's transactions to the payout and to new costs. */
const PLAYERS_AT_ONCE = 2

export function holdJobs({ shards, holds, rules, nextSerial }: BattleParts, battles: Battles): JobKind[] {
  /** For a hold whose node died or failed before it knew whether the battle uses it. */
  async function decide(id: HoldId, shard: Shard): Promise<undefined> {
    const { player, battle, hold } = id
    const row = await shard.read((db) =>
      db
        .selectFrom('lasthit_holds')
        .select('purpose')
        .where((eb) => eb.and({ player_id: player, battle_id: battle, hold, status: 'open' }))
        .executeTakeFirst(),
    )
    if (!row) return
    const home = shards.of(battle)
    if (row.purpose === 'host') return (await decideHostHold(home, id)) ? undefined : holds.giveBack(id)
    const verdict = await readVerdict(home, battle)
    if (verdict) return holds.settleBy(verdict, player, battle)
    const live = await battles.open(battle)
    // The hold is older than the outcome, so the job that follows the outcome finds it.
    if (live.fold.ended) return
    const used = await live.holdAnswers.ask(['release', player, nextSerial(), hold], hold)
    return used ? undefined : holds.giveBack(id)
  }

  /** It asks every shard, since the outcome of a void battle names nobody. */
  async function settleBattle(battle: string, home: Shard): Promise<undefined> {
    const verdict = await readVerdict(home, battle)
    if (!verdict) throw new Error('the battle has ended, and its outcome is gone')
    await allOrFirstFailure(
      shards.all.map(async (shard) => {
        const limit = pLimit(PLAYERS_AT_ONCE)
        const players = await readHolders(shard, battle)
        await allOrFirstFailure(players.map((player) => limit(() => holds.settleBy(verdict, player, battle))))
      }),
    )
  }

  return [
    {
      name: HOLD_JOB,
      share: 32,
      meets: rules.all.map(({ name, version }) => needsOf({ rules: name, version })),
      run: ([job], shard) =>
        decide(holdOf(job), shard).catch((error) => {
          throw isParked(error) || isUnknownFormat(error) ? new JobFailure(error.message) : error
        }),
    },
    { name: JOBS.settle, share: 16, run: ([{ owner }], shard) => settleBattle(owner, shard) },
  ]
}

/** So that one shard or player that fails holds up no other. */
async function allOrFirstFailure(work: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work)
  await Promise.all(work)
}
