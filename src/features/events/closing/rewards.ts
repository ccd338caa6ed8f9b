import type { Debt } from '../../../ledger/delivery.js'
import { readPosted } from '../../../ledger/entries.js'
import type { SourceKind } from '../../../ledger/grant-hook.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Db } from '../../../store/mysql/tables.js'
import type { BoardKind } from '../../rankings/tables.js'
import { BOARD_KINDS } from '../../rankings/totals.js'
import { itemsFor, runsOf } from '../bands.js'
import type { StoredEvent } from '../event-rows.js'
import type { FrozenBoard } from '../tables.js'
import { countRanks, selectRanks, type TallyKey } from './rank-rows.js'

/** The kind of source in the ledger. Its ID is the event's. */
export const REWARD_SOURCES = { players: 'rank', guilds: 'guild_rank' } as const satisfies Record<
  BoardKind,
  SourceKind
>

/** About a thousand players either way. */
const RANKS_PER_RUN = { players: 1000, guilds: 20 }

/** Ranks that are paid together. */
export interface RankRun {
  readonly board: BoardKind
  readonly first: number
  readonly last: number
}

export function tallyOf({ id, tally }: Pick<StoredEvent, 'id' | 'tally'>): TallyKey {
  if (tally === null) throw new Error(`the event ${JSON.stringify(id)} has no frozen ranks`)
  return { event_id: id, tally }
}

/** The board whose ranks decide the rewards of players or of guilds. */
export function payingBoard({ definition }: StoredEvent, board: BoardKind): FrozenBoard {
  return board === 'guilds' && definition.league ? 'table' : board
}

/** All that an event with frozen ranks pays. */
export async function listRuns(db: Db, event: StoredEvent): Promise<RankRun[]> {
  const runs: RankRun[] = []
  for (const board of BOARD_KINDS) {
    const size = await countRanks(db, tallyOf(event), payingBoard(event, board))
    for (const run of runsOf(event.definition.rewards[board] ?? [], size, RANKS_PER_RUN[board]))
      runs.push({ board, ...run })
  }
  return runs
}

/** What a run owes. It follows from the frozen ranks alone, so delivering it again pays only what is missing. */
export async function readDebt(home: Shard, event: StoredEvent, run: RankRun): Promise<Debt> {
  const bands = event.definition.rewards[run.board] ?? []
  const source = { kind: REWARD_SOURCES[run.board], id: event.id }
  const rows = await home.read((db) => selectPayees(db, tallyOf(event), run))
  return {
    source,
    part: String(run.first),
    about: { event: event.id },
    payees: rows.map(({ id, rank, guild }) => {
      const tier = guild === undefined ? `rank ${rank}` : `rank ${rank} of guild ${guild}`
      return { player: id, grants: itemsFor(bands, rank).map((item) => ({ ...item, tier })) }
    }),
    readPaid: (shard, players) => readPosted(shard, source, players),
  }
}

function selectPayees(
  db: Db,
  key: TallyKey,
  { board, first, last }: RankRun,
): Promise<{ id: string; rank: number; guild?: string }[]> {
  if (board === 'players') return selectRanks(db, key, board, { first, last })
  return db
    .selectFrom('lasthit_event_members')
    .select(['member_id as id', 'place as rank', 'guild'])
    .where((eb) => eb.and({ ...key }).and(eb.between('place', first, last)))
    .execute()
}
