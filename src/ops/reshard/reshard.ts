import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { parseOrThrow } from '../../protocol/values.js'
import type { Settings } from '../../runtime/settings.js'
import { readSettings } from '../../runtime/settings.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { ShardOf } from '../../store/mysql/shard-map.js'
import { MYSQL_SETTINGS, Shards } from '../../store/mysql/shards.js'
import { findUsers, inUse } from '../../store/mysql/users.js'
import { Journal, type Move, readMove } from './journal.js'
import { Mover } from './mover.js'
import { checkShards, countShards, layoutOf, planMove, type Say } from './plan.js'
import type { Owners } from './tables.js'

const tablesSchema = z.object({ playerTables: z.record(z.string().min(1), z.string().min(1)).default({}) })

export interface ReshardRequest {
  /** `preview`, the default, writes nothing. `cancel` gives up a move that has not switched. */
  readonly action?: 'preview' | 'apply' | 'cancel'
  /** Goes ahead despite nodes that never said goodbye and have been silent for 15 s. */
  readonly ignoreSilentNodes?: boolean
  /** Gets the preview and the progress, line by line. */
  readonly say?: Say
}

/** The options of `createServer` will do. */
interface ReshardOptions extends Partial<Settings> {
  readonly shardOf?: ShardOf
  readonly playerTables?: Readonly<Record<string, string>>
}

/** Moves buckets onto the shards at the end of `mysqlUrls` that are new, or goes on with an interrupted move. */
export async function reshard(options: ReshardOptions = {}, request: ReshardRequest = {}): Promise<void> {
  const { action = 'preview', ignoreSilentNodes = false, say = () => {} } = request
  const { playerTables } = parseOrThrow(tablesSchema, options, 'bad_settings')
  const shards = new Shards(readSettings(MYSQL_SETTINGS, options, process.env), options.shardOf, 'unchecked')
  const first = shards.all[0] as Shard
  const listed = shards.all.length

  async function run(journal: Journal | undefined, earlier: Move | undefined): Promise<void> {
    const from = earlier?.from ?? (await countShards(first))
    if (earlier) checkSameMove(earlier, listed, playerTables)
    else if (action === 'cancel') return say('No move is under way.')
    if (listed < from)
      throw new LasthitError(
        'shard_mismatch',
        `There are ${from} shards, and ${listed} listed. None can be removed.`,
      )
    const layout = layoutOf(shards, from, options.shardOf)
    await checkShards(action === 'cancel' ? { ...layout, added: [] } : layout, earlier)
    if (listed === from)
      return say(`All ${from} shards are in use. To add one, append its URL to LASTHIT_MYSQL_URLS.`)

    const moverOf = (held: Journal, move: Move): Mover =>
      new Mover({ shards, layout, journal: held, say, ignoreSilentNodes }, move)
    if (journal && earlier && action === 'cancel') {
      await moverOf(journal, earlier).cancel()
      return say(`Cancelled. Start the nodes with the first ${from} shards.`)
    }
    let move = earlier
    if (move && move.phase !== 'closing')
      say(`A move from ${from} to ${listed} shards is under way (${move.phase}).`)
    else {
      const users = await findUsers(layout.old, ignoreSilentNodes)
      if (journal && users.length > 0) throw inUse(users)
      move = await planMove(layout, { ...studioTablesOf(earlier), ...playerTables }, say, earlier)
      for (const user of users) say(`In the way: ${user}`)
    }
    if (!journal) return say('Nothing was changed. With every node stopped, run this again with --apply.')
    await moverOf(journal, move).finish()
    say(`Done. Start the nodes with all ${listed} shards in LASTHIT_MYSQL_URLS.`)
  }

  try {
    await countShards(first)
    await (action === 'preview' ? run(undefined, await first.use(readMove)) : Journal.hold(first, run))
  } finally {
    await shards.close()
  }
}

function studioTablesOf(move: Move | undefined): Owners {
  return Object.fromEntries(
    Object.entries(move?.owners ?? {}).filter(([name]) => !name.startsWith('lasthit_')),
  )
}

function checkSameMove({ from, to, owners, phase }: Move, listed: number, playerTables: Owners): void {
  const fail = (why: string): never => {
    throw new LasthitError('reshard_running', `A move from ${from} to ${to} shards is under way, ${why}`)
  }
  if (listed !== to)
    fail(`but ${listed} are listed. Give the same LASTHIT_MYSQL_URLS to finish or --cancel it.`)
  for (const [name, column] of Object.entries(playerTables)) {
    if (phase !== 'closing' && owners[name] !== column) fail(`and it does not carry ${name} by ${column}.`)
  }
}
