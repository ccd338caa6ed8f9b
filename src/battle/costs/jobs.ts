import type { Definition } from '../../engine/definition.js'
import { isUnknownFormat } from '../../engine/log-format.js'
import { isParked } from '../../engine/parking.js'
import { HOLD_JOB, type HoldId, holdOf } from '../../ledger/holds/hold.js'
import { JobFailure, type JobKind, type JobResult } from '../../store/jobs/job.js'
import type { Shard } from '../../store/mysql/shard.js'
import { readBattle } from '../battle-rows.js'
import type { Battles } from '../battles.js'
import { readVerdict } from '../closing/outcome-rows.js'
import { JOBS, needsOf } from '../job-kinds.js'
import { readLog } from '../log/log-rows.js'
import type { BattleParts } from '../parts.js'
import { decideHostHold } from './host-hold.js'

const JOINING_PLAYER = /(?<=\["join",)"(?:[^"\\]|\\.)+"(?=,\d+,\{)/g
const ONCE_CLOSED = { againInMs: 500 }

export function holdJobs({ shards, holds, rules, nextSerial }: BattleParts, battles: Battles): JobKind[] {
  /** For a hold whose node died or failed before it knew whether the battle uses it. */
  async function decide(id: HoldId, shard: Shard): Promise<JobResult> {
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
    if (verdict) return holds.settleBy(verdict, [player], battle)
    const live = await battles.open(battle)
    // An ended fold may have been made from the outcome alone, and then knows of no hold.
    if (live.fold.ended) return ONCE_CLOSED
    const used = await live.holdAnswers.ask(['release', player, nextSerial(), hold], hold)
    return used ? undefined : holds.giveBack(id)
  }

  async function settleBattle(battle: string, home: Shard): Promise<undefined> {
    const { definition, verdict } = await readBattle(home, battle)
    if (!verdict) throw new Error('the battle has ended, and its outcome is gone')
    const holders = verdict.usedHolds?.map(([player]) => player) ?? (await readEveryone(home, definition))
    return holds.settleBy(verdict, holders, battle)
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

/** Whoever may have paid a void battle. It goes by the log's text, since damage may be why the battle was parked. */
async function readEveryone(shard: Shard, { id, host }: Definition): Promise<Set<string>> {
  const players = new Set(host === null ? [] : [host])
  for await (const { body } of readLog(shard, id, 0)) {
    for (const [name] of body.matchAll(JOINING_PLAYER)) players.add(JSON.parse(name))
  }
  return players
}
