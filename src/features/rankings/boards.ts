import { readFileSync } from 'node:fs'
import { type RedisClient, redisUnavailable } from '../../store/redis/connection.js'
import type { BoardKind } from './tables.js'
import type { Score } from './totals.js'

/** A board that nobody reads or writes for this long goes, and is rebuilt if it is wanted again. */
const KEEP_MS = 24 * 60 * 60 * 1000
/** How often a board that is being read is compared with MySQL, by the whole fleet. */
const CHECK_MS = 1000
const ARRIVAL_DIGITS = 16

export interface Board {
  readonly event: string
  readonly kind: BoardKind
}

/** The ranks from `before` above to `after` below an ID, or the first rank if there is none. `before` may be negative. */
export interface Span {
  readonly id?: string
  readonly before: number
  readonly after: number
  /** Totals to show in place of the stored ones. A total of 0 hides its ID. */
  readonly corrected?: readonly Pick<Score, 'id' | 'total' | 'arrival'>[]
}

export interface Slice {
  /** False if the board may lack most of its rows. */
  readonly whole: boolean
  /** True for one reader in each interval. */
  readonly checkDue: boolean
  readonly size: number
  readonly rows: { rank: number; id: string; total: number; arrival: number }[]
}

type Argument = string | number

interface Scripts {
  lasthitBoard(...args: (Argument | Argument[])[]): Promise<unknown>
}

function memberOf(id: string, arrival: number): string {
  return String(arrival).padStart(ARRIVAL_DIGITS, '0') + id
}

/** The sorted sets, which are copies of the totals in MySQL. */
export class Boards {
  readonly #scripts: Scripts
  readonly #namespace: () => Promise<string>

  constructor(client: RedisClient, namespace: () => Promise<string>) {
    const lua = readFileSync(new URL('./board.lua', import.meta.url), 'utf8')
    client.defineCommand('lasthitBoard', { numberOfKeys: 2, lua })
    this.#scripts = client as unknown as Scripts
    this.#namespace = namespace
  }

  async write(board: Board, scores: readonly Score[]): Promise<void> {
    const args = scores.flatMap(({ id, results, total, arrival }) => {
      return [id, results, -total, memberOf(id, arrival)]
    })
    await this.#run(board, 'write', args)
  }

  async read(board: Board, { id = '', before, after, corrected = [] }: Span): Promise<Slice> {
    const changes = corrected.flatMap((score) => [score.id, -score.total, memberOf(score.id, score.arrival)])
    const answer = await this.#run(board, 'read', [CHECK_MS, id, before, after, ...changes])
    const [whole, checkDue, size, first, flat] = answer as [number, number, number, number, string[]]
    const rows = Array.from({ length: flat.length / 2 }, (_, index) => {
      const [member = '', score] = flat.slice(2 * index, 2 * index + 2)
      const arrival = Number(member.slice(0, ARRIVAL_DIGITS))
      return { rank: first + index + 1, id: member.slice(ARRIVAL_DIGITS), total: -Number(score), arrival }
    })
    return { whole: whole === 1, checkDue: checkDue === 1, size, rows }
  }

  /** Whether the board has at least this many results. If not, a scan is to follow, and then `scanned`. */
  async verify(board: Board, results: number): Promise<boolean> {
    return (await this.#run(board, 'verify', [results])) === 1
  }

  async scanned(board: Board, restMs: number): Promise<void> {
    await this.#run(board, 'scanned', [Math.ceil(Math.max(CHECK_MS, restMs))])
  }

  /** The braces keep a board's keys on one node of a Cluster. */
  async keyOf({ event, kind }: Board, part: string): Promise<string> {
    return `lasthit:{${await this.#namespace()}:${encodeURIComponent(event)}:${kind}}:${part}`
  }

  async #run(board: Board, operation: string, args: Argument[]): Promise<unknown> {
    const key = await this.keyOf(board, 'board')
    return this.#scripts.lasthitBoard(key, `${key}:index`, KEEP_MS, operation, args).catch((error) => {
      throw redisUnavailable(error)
    })
  }
}
