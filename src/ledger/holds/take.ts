import { LasthitError } from '../../protocol/errors.js'
import type { Item } from '../../protocol/values.js'
import { type ClaimedJob, claimedJob } from '../../store/jobs/job-queue.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { NOW, run } from '../../store/mysql/plain-sql.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db, Tables } from '../../store/mysql/tables.js'
import { isRefusal, post } from '../books.js'
import type { Posting, StudioBooks } from '../grant-hook.js'
import {
  drawHoldNumber,
  firstIndexOf,
  HOLD_JOB,
  HOLD_OF_ENTRY,
  type HoldId,
  holdOf,
  isCostOf,
  jobOf,
} from './hold.js'

const WRITE_HOLD =
  'insert into `lasthit_holds` (player_id, battle_id, hold, purpose, status, seat_group, taken_at) values (?)'

export interface HoldRequest {
  readonly player: string
  readonly battle: string
  readonly purpose: Tables['lasthit_holds']['purpose']
  /** For the ledger. */
  readonly reason: string
  readonly items: readonly Item[]
  readonly seatLimit?: { readonly group: string; readonly max: number }
  /** What a node must have to ask the battle about the hold. */
  readonly needs: string
}

export interface TakenHold extends HoldId {
  readonly job: ClaimedJob
}

/** The player can't pay or has no seat to spare, as things stood under their lock. */
export class HoldRefused extends LasthitError {
  /** The holds that are in the way, and may be about to come back. */
  readonly undecided: readonly HoldId[]
  /** The battles that fill the seat limit. */
  readonly seatedIn: readonly string[]

  constructor({ code, message }: LasthitError, undecided: readonly HoldId[], seatedIn: readonly string[]) {
    super(code, message)
    this.undecided = undecided
    this.seatedIn = seatedIn
  }
}

/** Debits a cost, and writes its hold and the job that sees to it if this node dies: all or nothing. */
export function takeHold(shard: Shard, request: HoldRequest, studio: StudioBooks): Promise<TakenHold> {
  const { player, battle, purpose, reason, items, seatLimit, needs } = request
  const id = { player, battle, hold: drawHoldNumber() }
  const job = claimedJob(jobOf(id))
  const posting: Posting = {
    player,
    source: { kind: 'cost', id: battle },
    firstIndex: firstIndexOf(id.hold),
    items: items.map(({ item, amount }) => ({ item, amount: -amount, reason })),
  }
  return shard.transaction(async (db, connection) => {
    const refuse = async (why: LasthitError, seatedIn: readonly string[] = []): Promise<never> => {
      const undecided = await readUndecided(db, request)
      const inTheWay =
        seatedIn.length > 0
          ? undecided.filter((hold) => seatedIn.includes(hold.battle))
          : await holdingAny(db, request, undecided)
      throw new HoldRefused(why, inTheWay, seatedIn)
    }
    await post(db, connection, [posting], studio.onGrant, studio.externalItems).catch((error) =>
      isRefusal(error) ? refuse(error) : Promise.reject(error),
    )
    const others = seatLimit ? await readOtherSeats(db, request, seatLimit.group) : []
    if (seatLimit && others.length >= seatLimit.max) {
      const message = `${player} is in ${others.length} open battles of ${seatLimit.group}, and the most is ${seatLimit.max}`
      await refuse(new LasthitError('too_many_battles', message), others)
    }
    await run(db, WRITE_HOLD, [[player, battle, id.hold, purpose, 'open', seatLimit?.group ?? null, NOW]])
    await enqueue(db, [{ ...job, needs }])
    return { ...id, job }
  })
}

async function readOtherSeats(db: Db, { player, battle }: HoldRequest, group: string): Promise<string[]> {
  const rows = await db
    .selectFrom('lasthit_holds')
    .select('battle_id')
    .distinct()
    .where((eb) => eb.and({ player_id: player, seat_group: group, status: 'open' }))
    .execute()
  return rows.map((row) => row.battle_id).filter((other) => other !== battle)
}

/** Those of the holds that have an item which the request needs. */
async function holdingAny(db: Db, { items }: HoldRequest, holds: readonly HoldId[]): Promise<HoldId[]> {
  if (holds.length === 0) return []
  return db
    .selectFrom('lasthit_ledger')
    .select(['player_id as player', 'source_id as battle', HOLD_OF_ENTRY.as('hold')])
    .where((eb) => eb.or(holds.map(isCostOf)))
    .where(
      'item',
      'in',
      items.map(({ item }) => item),
    )
    .execute()
}

/** It leaves out those that are stuck in another battle, as in one that is parked. Nobody should wait for them. */
export async function readUndecided(db: Db, { player, battle }: HoldRequest): Promise<HoldId[]> {
  const jobs = await db
    .selectFrom('lasthit_jobs')
    .select(['owner_id as owner', 'job_key as key', 'failed_at'])
    .where('owner_id', '=', player)
    .where('kind', '=', HOLD_JOB)
    .execute()
  return jobs.filter((job) => job.failed_at === null || holdOf(job).battle === battle).map(holdOf)
}
