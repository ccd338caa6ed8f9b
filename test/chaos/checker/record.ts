// The checker's whole input is plain data: this record of a run, and the rows of the shards. Nothing in this
// folder imports the server's code, so a mistake in the server can't hide by being made here too.

/** The six guarantees, and what guilds and rankings promise. */
export const GUARANTEES = [
  'one outcome',
  'the first lethal hit wins',
  'exactly once',
  'nothing shown is taken back',
  'every battle ends',
  'the books balance',
  'guilds agree',
  'rankings add up',
] as const

export type Guarantee = (typeof GUARANTEES)[number]
export type Breach = { guarantee: Guarantee; what: string }
export type Flag = (guarantee: Guarantee, what: string) => void

export type Item = { item: string; amount: number }
export type Outcome = { reason: string; winner: string | null; winningTeam: string | null }

/** A battle as it was asked for. */
export interface Plan {
  id: string
  request: {
    rules: string
    event: string
    teams?: { id: string; players: string[] }[]
    config: { hp: number; durationMs: number; rewards: Record<string, Item[]> }
  }
  /** What each player's ticket says that a hit of theirs does. */
  attacks: Record<string, number>
}

export type Heard =
  /** `heardBefore` counts the messages that had come when the join was sent. */
  | { type: 'joined'; lastSeq: number; heardBefore: number }
  | { type: 'ack'; seq: number; result?: { damage: number }; error?: { code: string } }
  | { type: 'ended'; outcome: Outcome }
  | { type: 'granted'; items: Item[] }

/** One client's side of the wire, over all its connections. */
export interface Transcript {
  player: string
  heard: Heard[]
  lastSeqSent: number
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
