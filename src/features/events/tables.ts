import type { Generated } from 'kysely'
import type { BoardKind } from '../rankings/tables.js'

export type SubjectKind = 'player' | 'guild' | 'battle'

/** `table` is a league's, and its total is the points. */
export type FrozenBoard = BoardKind | 'table'

interface OfTally {
  event_id: string
  /** The attempt to freeze the ranks that wrote the row. Only the one that the event names counts. */
  tally: number
}

// All are on the event's shard.
declare module '../../store/mysql/tables.js' {
  interface Tables {
    lasthit_events: {
      event_id: string
      definition: string
      revision: number
      /** `open` until paying begins, also after `closes_at`. Nothing changes after that. */
      status: 'open' | 'paying' | 'closed'
      is_league: number
      closes_at: number
      created_at: number
      /** When it was defined, or its league's `rounds` or `rosterLeadMs` last changed. */
      defined_at: number
      /** Counts changes by staff, and tallies begun. Work that read another count is thrown away. */
      changes: Generated<number>
      /** Counts rounds and results, so that a node knows when its copy of the table is old. */
      league_changes: Generated<number>
      /** The frozen ranks. Null until there are some, and again after each change. */
      tally: number | null
      /** When ranks were first frozen for this `closes_at`. The review runs from here. */
      frozen_at: number | null
      closed_at: number | null
      waiting_for: string | null
      /** What a restore took for good: `results` behind its final ranks, or the `ranks` that it paid by. */
      lost: 'results' | 'ranks' | null
    }
    lasthit_event_disqualifications: {
      event_id: string
      kind: SubjectKind
      id: string
      reason: string
      disqualified_at: number
      restored_reason: string | null
      restored_at: number | null
    }
    /** Players' totals from every shard, gathered for MySQL to sort. */
    lasthit_event_scores: OfTally & { id: string; total: number; arrival: number }
    lasthit_event_ranks: OfTally & {
      board: FrozenBoard
      place: number
      id: string
      total: number
      arrival: number
    }
    /** Who was in each rewarded guild at the close. `place` is the guild's. */
    lasthit_event_members: OfTally & { place: number; member_id: string; guild: string }
    /** The guilds that the next round will pair. */
    lasthit_league_guilds: { event_id: string; guild: string }
    lasthit_league_rounds: {
      event_id: string
      round: number
      /** `creating` until all its battles exist. A skipped round has only its scheduled time. */
      status: 'creating' | 'paired' | 'skipped'
      scheduled_at: number
      rosters_at: number | null
      starts_at: number | null
      /** A war that can't be created by then is dropped. */
      latest_start: number | null
      /** The rules and config that all its wars get. */
      request: string | null
    }
    lasthit_league_matches: {
      event_id: string
      round: number
      slot: number
      kind: 'war' | 'forfeit' | 'bye'
      home: string
      away: string | null
      battle: string | null
      /** The frozen rosters, until the battle has them. */
      teams: string | null
      /** Who won. `none` is a war that was cancelled or dropped, or a forfeit or bye that nobody came to. */
      result: 'home' | 'away' | 'draw' | 'none' | null
      ended_at: number | null
      home_score: Generated<number>
      away_score: Generated<number>
    }
  }
}
