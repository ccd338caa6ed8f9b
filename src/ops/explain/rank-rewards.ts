import { z } from 'zod'
import { itemsFor } from '../../features/events/bands.js'
import { selectRanks } from '../../features/events/closing/rank-rows.js'
import { payingBoard, REWARD_SOURCES, tallyOf } from '../../features/events/closing/rewards.js'
import { readShares, type Share } from '../../features/events/counted-results.js'
import { progressOf } from '../../features/events/describe.js'
import { listDisqualifications, readDisqualified } from '../../features/events/disqualifications.js'
import { isoOf, readEvent, type StoredEvent } from '../../features/events/event-rows.js'
import type { SubjectKind } from '../../features/events/tables.js'
import { Membership } from '../../features/guilds/membership.js'
import type { BoardKind } from '../../features/rankings/tables.js'
import { REVERSED_BY } from '../../ledger/entries.js'
import { isUnavailable } from '../../store/mysql/errors.js'
import type { Shards } from '../../store/mysql/shards.js'
import { quoted } from '../audit/report.js'
import type { UnreachableShards } from '../unreachable-shards.js'

const MAX_EVENTS = 10

const findingSchema = z.object({
  board: z.enum(['players', 'guilds']),
  code: z.enum([
    'paid',
    'reversed',
    'pending',
    'in_review',
    'not_closed',
    'outside_bands',
    'disqualified',
    'not_ranked',
    'not_a_member',
    'unknown',
  ]),
  text: z.string(),
})
type Finding = z.infer<typeof findingSchema>
type Reason = [code: Finding['code'], text: string]

export const eventExplanationSchema = z.object({
  event: z.string(),
  verdict: findingSchema.shape.code.describe('The code of the first finding.'),
  findings: z.array(findingSchema).describe('About the player’s own rank, and then their guild’s.'),
})
type EventExplanation = z.infer<typeof eventExplanationSchema>

interface Case {
  readonly shards: Shards
  readonly event: StoredEvent
  readonly player: string
  readonly shares: readonly Share[]
  reasonAgainst(kind: SubjectKind, id: string): string | undefined
}

/** The defined events that were running or closing within a span, those that close nearest its middle first. */
export async function findEvents(
  shards: Shards,
  unreachable: UnreachableShards,
  at: number,
  withinMs: number,
): Promise<string[]> {
  const found = await Promise.all(
    shards.all.map((shard) =>
      unreachable.around(shard, () =>
        shard.use((db) =>
          db
            .selectFrom('lasthit_events')
            .select(['event_id', 'closes_at'])
            .where('created_at', '<=', at + withinMs)
            .where((eb) => eb('closed_at', 'is', null).or('closed_at', '>=', at - withinMs))
            .execute(),
        ),
      ),
    ),
  )
  return found
    .flatMap((rows) => rows ?? [])
    .sort((a, b) => Math.abs(a.closes_at - at) - Math.abs(b.closes_at - at))
    .slice(0, MAX_EVENTS)
    .map((row) => row.event_id)
}

/** Says which rank rewards a player got from an event, and why. */
export async function explainEvent(shards: Shards, id: string, player: string): Promise<EventExplanation> {
  const answer = (own: Reason, guild: Reason): EventExplanation => ({
    event: id,
    verdict: own[0],
    findings: [
      { board: 'players', code: own[0], text: own[1] },
      { board: 'guilds', code: guild[0], text: guild[1] },
    ],
  })
  try {
    const event = await readEvent(shards, id)
    const scope = {
      event: id,
      closesAt: event.closesAt,
      disqualified: await readDisqualified(shards.of(id), id),
    }
    const shares = await readShares(shards.of(player), scope, [player])
    const rulings = await listDisqualifications(shards, id)
    const reasonAgainst: Case['reasonAgainst'] = (kind, subject) =>
      rulings.find((one) => one.kind === kind && one.id === subject && !one.restoredAt)?.reason
    const found = { shards, event, player, shares, reasonAgainst }
    const both = whyNothingYet(found)
    return both ? answer(both, both) : answer(await ownReward(found), await guildReward(found))
  } catch (error) {
    if (!isUnavailable(error)) throw error
    return answer(['unknown', error.message], ['unknown', error.message])
  }
}

function whyNothingYet({ event, player, reasonAgainst }: Case): Reason | undefined {
  const reason = reasonAgainst('player', player)
  if (reason) return ['disqualified', `Staff disqualified the player: ${quoted(reason)}.`]
  if (event.tally !== null) return undefined
  if (progressOf(event).status === 'open')
    return ['not_closed', `The event closes at ${isoOf(event.closesAt)}.`]
  return [
    'not_closed',
    `The ranks are being counted${event.waitingFor ? `, and wait for ${event.waitingFor}` : ''}.`,
  ]
}

async function ownReward(found: Case): Promise<Reason> {
  const { shards, event, player, shares } = found
  const [own] = await shards
    .of(event.id)
    .use((db) => selectRanks(db, tallyOf(event), 'players', { ids: [player] }))
  const lost = shares.reduce((sum, { earned, counted }) => sum + earned - counted, 0)
  const cut = `ended at or after ${isoOf(event.closesAt)}, or were disqualified`
  const more = lost > 0 ? ` ${lost} of their score did not count, from battles that ${cut}.` : ''
  if (!own) return ['not_ranked', `The player has no score that counts.${more}`]
  const [code, text] = await payment(found, 'players', own.rank)
  return [code, `The player is rank ${own.rank}, with ${own.total}. ${text}${more}`]
}

async function guildReward(found: Case): Promise<Reason> {
  const { shards, event, player, shares, reasonAgainst } = found
  const home = shards.of(event.id)
  const seat = await home.use((db) =>
    db
      .selectFrom('lasthit_event_members')
      .select('guild')
      .where((eb) => eb.and({ ...tallyOf(event), member_id: player }))
      .executeTakeFirst(),
  )
  const guild =
    seat?.guild ??
    (await new Membership(shards).guildOf(player)) ??
    shares.find((share) => share.guild)?.guild
  if (!guild) return ['not_a_member', 'The player was in no guild that has a reward.']
  const reason = reasonAgainst('guild', guild)
  if (reason) return ['disqualified', `Staff disqualified guild ${quoted(guild)}: ${quoted(reason)}.`]
  const [ranked] = await home.use((db) =>
    selectRanks(db, tallyOf(event), payingBoard(event, 'guilds'), { ids: [guild] }),
  )
  if (!ranked) return ['not_ranked', `${quoted(guild)} has no rank among the guilds.`]
  const standing = `Guild ${quoted(guild)} is rank ${ranked.rank}.`
  const [code, text] = await payment(found, 'guilds', ranked.rank)
  if (seat || code === 'outside_bands') return [code, `${standing} ${text}`]
  return ['not_a_member', `${standing} The player was not in it at the close, ${isoOf(event.closesAt)}.`]
}

async function payment({ shards, event, player }: Case, board: BoardKind, rank: number): Promise<Reason> {
  const { id, definition, status, frozenAt } = event
  const items = itemsFor(definition.rewards[board] ?? [], rank)
  if (items.length === 0) return ['outside_bands', 'No reward covers that rank.']
  const reward = `It earns ${items.map(({ item, amount }) => `${amount} ${item}`).join(', ')}`
  if (status === 'open')
    return [
      'in_review',
      `${reward}, if it stands when the review ends at ${isoOf((frozenAt ?? 0) + definition.reviewMs)}.`,
    ]
  const rows = await shards.of(player).read((db) =>
    db
      .selectFrom('lasthit_ledger as l')
      .select(['created_at', REVERSED_BY.as('reversedBy')])
      .where((eb) => eb.and({ player_id: player, source_kind: REWARD_SOURCES[board], source_id: id }))
      .execute(),
  )
  if (!rows[0] && event.lost === 'ranks')
    return ['unknown', `${reward} by a new count. A restore lost the final ranks, so it will not be paid.`]
  if (!rows[0]) return ['pending', `${reward}, which is not paid yet.`]
  const paid = `${reward}, paid at ${isoOf(rows[0].created_at)}`
  const reversal = rows.find((row) => row.reversedBy !== null)?.reversedBy
  return reversal ? ['reversed', `${paid} and taken back by entry ${reversal}.`] : ['paid', `${paid}.`]
}
