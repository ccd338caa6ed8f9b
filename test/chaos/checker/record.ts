// The checker's whole input is plain data: this record of a run, and the rows of the shards. Nothing in this
// folder imports the server's code, so a mistake in the server can't hide by being made here too.

/** The seven guarantees, and what sessions, guilds, rankings, events and the staff's tools promise. */
export const GUARANTEES = [
  'one outcome',
  'the first lethal hit wins',
  'exactly once',
  'nothing shown is taken back',
  'every battle ends',
  'the books balance',
  'every cost is used or returned',
  'the device in use keeps the seat',
  'guilds agree',
  'rankings add up',
  'an event pays once',
  'nobody fights twice',
  'gifts and corrections pay once',
  'staff are accountable',
  'an erased name is gone',
  'maintenance stops every battle',
] as const

export type Guarantee = (typeof GUARANTEES)[number]
export type Breach = { guarantee: Guarantee; what: string }
export type Flag = (guarantee: Guarantee, what: string) => void

export type Item = { item: string; amount: number }
export type Outcome = { reason: string; winner: string | null; winningTeam: string | null }
/** Epoch milliseconds. */
export type Span = { from: number; until: number }
export type Action = { type: string; target?: string }
export type Answer = { result?: object | null; error?: { code: string } }
/** Each has a reason of its own, which tells it from the battle's other orders. */
export type Order = { kind: string; reason: string; byMs?: number; player?: string }

/** A battle as it was asked for. */
export interface Plan {
  id: string
  request: {
    rules: string
    event: string
    host?: string
    teams?: { id: string; players: string[] }[]
    config: {
      hp: number
      durationMs: number
      cooldownMs: number
      knockOutMs?: number
      skills?: Record<string, Record<string, number>>
      phases?: { hpPercent: number; blast: number }[]
      costs?: Record<string, Item[]>
      rewards: Record<string, Item[]>
    }
  }
  /** What each player's ticket says. */
  stats: Record<string, { attack: number; hp: number }>
}

/** `attempt` tells the client's connections apart. */
export type Heard = {
  attempt?: number
} /** `heardBefore` counts the messages that had come when the join was sent. */ & (
  | { type: 'joined'; lastSeq: number; heardBefore: number }
  | ({ type: 'ack'; seq: number } & Answer)
  | { type: 'ended'; outcome: Outcome }
  | { type: 'granted'; items: Item[] }
)

/** One client's side of the wire, over all its connections. */
export interface Transcript {
  player: string
  /** A spectator has none. */
  session?: string
  heard: Heard[]
  /** By seq. */
  sent: Record<number, Action>
  /** False if it chose to leave before it had heard everything. */
  stayed: boolean
  /** The code with which the server turned it away for good. */
  refused?: string
}

export interface BattleRecord extends Plan {
  /** Whether the API said so. */
  created: boolean
  transcripts: Transcript[]
  /** Each state that a client was shown: the boss's HP, or each crystal's. */
  views: { position: number; hp: number[] }[]
  /** What the API said once the players had heard the end. */
  outcomes: Outcome[]
  orders: { order: Order; reply?: Reply }[]
  /** Someone set off a hook that never returns. */
  looped?: boolean
  /** The other releases of its rules that a node had, under the same version, while it was being played. */
  releasesMet: string[]
  /** A node said so. */
  parked?: boolean
}

export interface Reply {
  status: number
  // biome-ignore lint/suspicious/noExplicitAny: it is whatever the server said
  body: any
  /** Whether an earlier try may have reached a node. */
  sentBefore: boolean
}

/** A grant, a spend or an exchange, with the reply to each call that bore its key. */
export type Posting = {
  player: string
  key: string
  kind: string
  spend: Item[]
  grant: Item[]
  replies: Reply[]
}
export type Reversal = { player: string; entry: number; replies: Reply[] }
export type GuildStep = { player: string; move: 'join' | 'leave'; guild: string; reply?: Reply }

export interface RunRecord {
  battles: BattleRecord[]
  /** When a fault was at work, or a client waited long for an ack. */
  troubles: Span[]
  postings: Posting[]
  reversals: Reversal[]
  /** A player's next step waits for the reply to the last. */
  guildSteps: GuildStep[]
  /** The highest total that a ranking showed for each ID during the run. */
  totalsShown: Record<'players' | 'guilds', Record<string, number>>
  /** These two are what the API said at the very end. */
  inventories: Record<string, Item[]>
  boards: Record<'players' | 'guilds', { rank: number; id: string; total: number }[]>
}
