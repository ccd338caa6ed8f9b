import { z } from 'zod'
import { battleSchema, describeBattle } from '../../battle/describe.js'
import { type Listing, listingSchema, readListings } from '../../battle/finding/page.js'
import { summarize } from '../../engine/summary.js'
import { selectState } from '../../features/events/event-rows.js'
import { HOLD_KINDS } from '../../ledger/grant-hook.js'
import { awardSchema } from '../../protocol/awards.js'
import { type Item, itemSchema } from '../../protocol/values.js'
import type { Player } from '../../rules/rules.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { OperatorParts } from '../orders/give-order.js'
import { UnreachableShards, unreachableSchema } from '../unreachable-shards.js'
import { playerSchema } from './player.js'

const participantSchema = playerSchema.extend({
  team: z.string().nullable(),
  presence: z
    .enum(['online', 'offline', 'invited', 'kicked'])
    .nullable()
    .describe('Null unless the battle is scheduled or active.'),
  costs: z.array(itemSchema).describe('Paid and not returned. A cancel or a void returns all of it.'),
  award: awardSchema.nullable(),
})
type Participant = z.infer<typeof participantSchema>

export const overviewSchema = listingSchema.extend({
  catalog: battleSchema.shape.catalog,
  pausedFor: z.array(z.enum(['operator', 'maintenance'])),
  eventIsOpen: z.boolean().describe('Its event is defined, and has not begun to pay.'),
  participants: z.array(participantSchema).describe('By rank, once there is an outcome.'),
  unavailableShards: unreachableSchema.describe('The costs of players on these shards are missing.'),
})
export type Overview = z.infer<typeof overviewSchema>

/** What staff need to know before they give a battle an order. */
export async function readOverview({ shards, battles }: OperatorParts, id: string): Promise<Overview> {
  const shard = shards.of(id)
  const { status, clock, outcome, catalog, event, teams, awards } = await describeBattle(shards, battles, id)
  const [listing] = await shard.read((db) => readListings(db, [id]))
  // The battle's row is a few seconds behind, and an order's effect must show at once.
  const battle = status === 'active' || status === 'scheduled' ? await battles.open(id) : null
  const live = await battle?.read((view) => ({
    summary: summarize(battle.fold, view),
    pausedFor: [...battle.fold.state.pausedFor],
    presences: new Map(battle.fold.state.seats.map(({ player }) => [player.id, presenceOf(player)])),
  }))

  const names = await readParticipants(shard, id)
  const awardOf = new Map(awards?.map((award) => [award.player, award]))
  const teamOf = new Map(teams.flatMap((team) => team.players.map((player) => [player, team.id])))
  const ids = [...new Set([...names.keys(), ...(live?.presences.keys() ?? []), ...awardOf.keys()])]
  const unreachable = new UnreachableShards()
  const costs = await readCosts(shards, unreachable, id, ids)
  const participants = ids.map(
    (player): Participant => ({
      id: player,
      name: names.get(player) ?? null,
      team: teamOf.get(player) ?? null,
      presence: live ? (live.presences.get(player) ?? 'invited') : null,
      costs: costs.get(player) ?? [],
      award: awardOf.get(player) ?? null,
    }),
  )
  const rankOf = ({ award }: Participant): number => award?.rank ?? Number.MAX_SAFE_INTEGER
  const home = event === null ? undefined : shards.find(event)
  const state = home && (await unreachable.around(home, () => home.use((db) => selectState(db, event ?? ''))))
  return {
    ...(listing as Listing),
    ...live?.summary,
    ...{ status, clock, outcome, catalog },
    pausedFor: live?.pausedFor ?? [],
    eventIsOpen: state?.status === 'open',
    participants: participants.sort((a, b) => rankOf(a) - rankOf(b) || a.id.localeCompare(b.id)),
    unavailableShards: unreachable.list,
  }
}

function presenceOf({ kicked, joined, online }: Player): Participant['presence'] {
  return kicked ? 'kicked' : !joined ? 'invited' : online ? 'online' : 'offline'
}

/** Names by ID, of those who were invited or seated. */
async function readParticipants(shard: Shard, battle: string): Promise<Map<string, string | null>> {
  const rows = await shard.read(async (db) => [
    ...(await db
      .selectFrom('lasthit_participants')
      .select('player_id')
      .where('battle_id', '=', battle)
      .execute()),
    ...(await db
      .selectFrom('lasthit_sightings')
      .select(['player_id', 'name'])
      .where('battle_id', '=', battle)
      .where('name', 'is not', null)
      .execute()),
  ])
  return new Map(
    rows.map((row: { player_id: string; name?: string | null }) => [row.player_id, row.name ?? null]),
  )
}

async function readCosts(
  shards: Shards,
  unreachable: UnreachableShards,
  battle: string,
  players: readonly string[],
): Promise<Map<string, Item[]>> {
  const costs = new Map<string, Item[]>()
  for (const shard of shards.all) {
    const own = players.filter((player) => shards.find(player) === shard)
    if (own.length === 0) continue
    const rows = await unreachable.around(shard, () =>
      shard.read((db) =>
        db
          .selectFrom('lasthit_ledger')
          .select(({ fn }) => ['player_id', 'item', fn.sum<string>('amount').as('net')])
          .where('player_id', 'in', own)
          .where('source_kind', 'in', HOLD_KINDS)
          .where('source_id', '=', battle)
          .groupBy(['player_id', 'item'])
          .having(({ fn }) => fn.sum('amount'), '<', 0)
          .execute(),
      ),
    )
    for (const { player_id, item, net } of rows ?? [])
      costs.set(player_id, [...(costs.get(player_id) ?? []), { item, amount: -Number(net) }])
  }
  return costs
}
