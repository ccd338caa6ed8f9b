import { lockGuild } from '../../features/guilds/guilds.js'
import { lockPointer, MAX_MEMBERS } from '../../features/guilds/membership.js'
import { noteDeparture } from '../../features/guilds/roster-history.js'
import { resolveBranch } from '../../features/guilds/xa/resolver.js'
import { listBranches } from '../../features/guilds/xa/xid.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import { isListed, MEMBERS, POINTERS, type Seat, unmatchedSeats } from '../audit/guilds.js'
import { quoted } from '../audit/report.js'
import type { Finding, Recovery } from './step.js'

/** No node can finish a branch on a closed shard, or one that such a shard decides. */
export async function* undecidedChanges({ shards }: Recovery): AsyncGenerator<Finding> {
  if (shards.all.length === 1) return
  for (const shard of shards.all) {
    const branches = await listBranches(shard).catch((error) => {
      // Without the privilege to list branches, no node has prepared one.
      if (error instanceof LasthitError && error.code === 'store_denied') return []
      throw error
    })
    for (const xid of branches) {
      const what = `A change of guild that was left undecided on shard ${shard.index} is finished.`
      yield { what, repair: async () => void (await resolveBranch(shards, shard, xid)) }
    }
  }
}

/**
 * A membership is a seat on the guild's shard and a pointer on the player's. One half is completed if only the
 * other's shard is behind, and otherwise removed.
 */
export async function* halfMemberships({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  const isBehind = (id: string): boolean => behind.has(shards.of(id))
  const halves = async function* (table: typeof MEMBERS | typeof POINTERS): AsyncGenerator<Seat> {
    for (const shard of shards.all) yield* unmatchedSeats(shards, shard, table)
  }
  const playerForgot = (seat: Seat): boolean => isBehind(seat.player_id) && !isBehind(seat.guild_id)
  const guildForgot = (seat: Seat): boolean => isBehind(seat.guild_id) && !isBehind(seat.player_id)
  const removal = (seat: Seat, isSure: boolean): Finding => ({
    what: `Player ${quoted(seat.player_id)} ${isSure ? 'had left' : 'may have joined or left'} guild ${quoted(seat.guild_id)}, and is taken out of it.`,
    loss: isSure ? undefined : { kind: 'guild', player: seat.player_id },
    repair: () => removeHalf(shards, seat),
  })

  // First, as a new pointer can leave a seat in the player's former guild to remove.
  for await (const seat of halves(MEMBERS))
    if (playerForgot(seat)) yield { what: rejoins(seat), repair: () => point(shards, seat) }
  // Before any seat is added, so that a full guild has room for those who had replaced its leavers.
  for await (const seat of halves(MEMBERS)) if (!playerForgot(seat)) yield removal(seat, guildForgot(seat))
  for await (const seat of halves(POINTERS)) {
    if (guildForgot(seat)) yield* seatAgain(shards, seat)
    else yield removal(seat, playerForgot(seat))
  }
}

function rejoins({ player_id, guild_id }: Seat): string {
  return `Player ${quoted(player_id)} had joined guild ${quoted(guild_id)}, and is put back in it.`
}

/** The player's shard is closed, so no node changes either half meanwhile. */
async function point(shards: Shards, seat: Seat): Promise<void> {
  await shards
    .of(seat.player_id)
    .use((db) =>
      db.insertInto(POINTERS).values(seat).onDuplicateKeyUpdate({ guild_id: seat.guild_id }).execute(),
    )
}

/** With the pointer locked it looks again, since the halves were read at different moments. */
function removeHalf(shards: Shards, seat: Seat): Promise<void> {
  const { guild_id, player_id } = seat
  return shards.of(player_id).transaction(async (db) => {
    const points = (await lockPointer(db, player_id)) === guild_id
    if (points === (await isListed(shards, seat))) return
    if (points)
      await db.updateTable(POINTERS).set({ guild_id: null }).where('player_id', '=', player_id).execute()
    else await shards.of(guild_id).transaction((there) => unseat(there, seat))
  })
}

async function unseat(db: Db, { guild_id, player_id }: Seat): Promise<void> {
  await noteDeparture(db, guild_id, player_id)
  await db.deleteFrom(MEMBERS).where('guild_id', '=', guild_id).where('player_id', '=', player_id).execute()
}

async function* seatAgain(shards: Shards, seat: Seat): AsyncGenerator<Finding> {
  const { guild_id, player_id } = seat
  const home = shards.of(guild_id)
  const guild = `guild ${quoted(guild_id)}`
  const exists = await home.use((db) =>
    db.selectFrom('lasthit_guilds').select('guild_id').where('guild_id', '=', guild_id).executeTakeFirst(),
  )
  if (!exists) {
    const row = { guild_id, name: null, created_at: NOW_MS }
    yield {
      what: `The name of ${guild} is lost. It is created again without one.`,
      loss: { kind: 'guild' },
      repair: () =>
        home.use(async (db) => void (await db.insertInto('lasthit_guilds').values(row).execute())),
    }
  } else if ((await home.use((db) => lockGuild(db, guild_id))) >= MAX_MEMBERS) {
    const what = `Player ${quoted(player_id)} had joined ${guild}, which is full now, and is left without a guild.`
    yield { what, loss: { kind: 'guild', player: player_id }, repair: () => removeHalf(shards, seat) }
    return
  }
  const member = { ...seat, joined_at: NOW_MS }
  yield {
    what: rejoins(seat),
    repair: () => home.use(async (db) => void (await db.insertInto(MEMBERS).values(member).execute())),
  }
}
