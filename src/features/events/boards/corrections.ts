import { readVerdict } from '../../../battle/closing/outcome-rows.js'
import { chunksOf } from '../../../store/mysql/chunks.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Shards } from '../../../store/mysql/shards.js'
import {
  addShares,
  bestFirst,
  type Entry,
  PLAYERS_PER_COUNT,
  readShares,
  type Share,
} from '../counted-results.js'
import { type Disqualified, readDisqualified } from '../disqualifications.js'
import type { EventState } from '../event-rows.js'

/** Of each shard. Any more show on the live board until the ranks are frozen, and never count. */
const MAX_LATE_BATTLES = 200

/** How an event's running totals differ from what counts. */
export interface Corrections {
  readonly disqualified: Disqualified
  /** All the shares of each player who has a result that does not count. */
  readonly shares: readonly Share[]
}

export async function readCorrections(shards: Shards, event: EventState): Promise<Corrections> {
  const { id, closesAt, now } = event
  const disqualified = await readDisqualified(shards.of(id), id)
  const late = now < closesAt ? [] : await Promise.all(shards.all.map((shard) => listLate(shard, event)))
  const players = new Set(disqualified.player)
  for (const battle of [...disqualified.battle, ...late.flat()]) {
    for (const { player } of (await readVerdict(shards.of(battle), battle))?.awards ?? []) players.add(player)
  }
  const shares: Share[] = []
  for (const [shard, group] of shards.group(players, (player) => player)) {
    for (const chunk of chunksOf(group, PLAYERS_PER_COUNT))
      shares.push(...(await readShares(shard, { event: id, closesAt, disqualified }, chunk)))
  }
  return { disqualified, shares }
}

async function listLate(shard: Shard, { id, closesAt }: EventState): Promise<string[]> {
  const rows = await shard.use((db) =>
    db
      .selectFrom('lasthit_outcomes')
      .innerJoin('lasthit_battles', 'id', 'battle_id')
      .select('id')
      .where('pruned', '=', 0)
      .where('closed_at', '>=', closesAt)
      .where('event', '=', id)
      .limit(MAX_LATE_BATTLES)
      .execute(),
  )
  return rows.map((row) => row.id)
}

/** What to show in place of some players' running totals. A total of 0 takes a player off the board. */
export function correctedPlayers({ disqualified, shares }: Corrections): Entry[] {
  const counted = addShares(shares, 'player')
  const ids = new Set([...disqualified.player, ...shares.map((share) => share.player)])
  return [...ids].map((id) => counted.get(id) ?? { id, total: 0, arrival: 0 })
}

/** The whole live board of guilds. It comes from MySQL, since Redis can't tell a guild from any other team. */
export async function readGuildBoard(
  shards: Shards,
  event: string,
  { disqualified, shares }: Corrections,
): Promise<Entry[]> {
  const lost = new Map<string | null, number>()
  for (const { guild, earned, counted } of shares) lost.set(guild, (lost.get(guild) ?? 0) + earned - counted)
  const read = (shard: Shard): Promise<Entry[]> =>
    shard.read((db) =>
      db
        .selectFrom('lasthit_guild_totals as t')
        .innerJoin('lasthit_guilds as g', 'g.guild_id', 't.guild_id')
        .select(['t.guild_id as id', 'total', 'arrival'])
        .where('event', '=', event)
        .execute(),
    )
  return (await Promise.all(shards.all.map(read)))
    .flat()
    .map((guild) => ({ ...guild, total: guild.total - (lost.get(guild.id) ?? 0) }))
    .filter(({ id, total }) => total > 0 && !disqualified.guild.has(id))
    .sort(bestFirst)
}
