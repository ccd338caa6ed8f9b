import type { SeasonRecord } from './checker/season.js'
import type { Stored } from './checker/stored.js'

const firstOf = (stored: Stored, kind: string) => stored.ledger.find((row) => row.source_kind === kind)

/** Each falsifies one thing about a season that was played. */
export const SEASON_FORGERIES: Record<string, (record: SeasonRecord, stored: Stored) => unknown> = {
  'a rank reward paid twice': (_, stored) => stored.ledger.push(firstOf(stored, 'rank')),
  'a guild’s member who was not paid': (_, stored) =>
    stored.ledger.splice(stored.ledger.indexOf(firstOf(stored, 'guild_rank')), 1),
  'a table with a point too many': ({ table }) => table[0].points++,
  'a board in another order': ({ players }) => players.reverse(),
  'a war that no round lists': (_, { battles }) =>
    battles.push({ ...battles.find(({ id }) => /^league/.test(id)), id: 'league-x' }),
  'a round that pairs its guilds again': ({ rounds }) =>
    rounds.push(rounds.find(({ status }) => status !== 'skipped')),
}
