import { readFileSync } from 'node:fs'
import { type RedisClient, redisUnavailable } from './connection.js'
import type { BattleKeys } from './keys.js'

/** The longest that a dead or frozen holder keeps the others from writing. */
const TURN_MS = 150

export interface InboxBatch {
  readonly node: string
  readonly serial: number
  readonly stamp: number
  readonly commands: string
}

export interface Offer {
  readonly position: number
  readonly batch: { readonly serial: number; readonly commands: string; readonly latestStamp: number } | null
  /** Batches that are in the log, to drop from the inbox. */
  readonly logged: readonly InboxBatch[]
  /** A message for the battle's channel, or ''. */
  readonly news: string
  readonly wantsTurn: boolean
}

export interface Answer {
  /** The highest position that any node has reported. */
  readonly head: number
  readonly redisTime: number
  /** The news went out, and no other node listens to the battle. */
  readonly unheard: boolean
  /** In order of arrival. Empty unless this node has the turn. */
  readonly batches: InboxBatch[]
}

interface Scripts {
  lasthitExchange(...args: (string | number)[]): Promise<[number, string, number, ...string[]]>
}

/** Where nodes leave their batches for a battle, and get the turn to write them to its log. */
export class Inbox {
  readonly #scripts: Scripts
  readonly #node: string
  readonly #publishCommand: string

  constructor(client: RedisClient, node: string, publishCommand: string) {
    const lua = readFileSync(new URL('scripts/exchange.lua', import.meta.url), 'utf8')
    client.defineCommand('lasthitExchange', { numberOfKeys: 1, lua })
    this.#scripts = client as unknown as Scripts
    this.#node = node
    this.#publishCommand = publishCommand
  }

  async exchange(keys: BattleKeys, { position, batch, logged, news, wantsTurn }: Offer): Promise<Answer> {
    const [head, time, listeners, ...slots] = await this.#scripts
      .lasthitExchange(
        keys.inbox,
        this.#node,
        position,
        batch?.serial ?? 0,
        batch?.commands ?? '',
        batch?.latestStamp ?? 0,
        wantsTurn ? TURN_MS : 0,
        this.#publishCommand,
        keys.channel,
        news,
        ...logged.flatMap(({ node, serial }) => [node, serial]),
      )
      .catch((error) => {
        throw redisUnavailable(error)
      })
    const batches: (InboxBatch & { order: number })[] = []
    for (let at = 0; at < slots.length; at += 2) {
      const [node = '', slot = ''] = [slots[at], slots[at + 1]]
      const start = slot.indexOf('[')
      const [order = 0, serial = 0, stamp = 0] = slot.slice(0, start).split(' ', 3).map(Number)
      batches.push({ order, node, serial, stamp, commands: slot.slice(start) })
    }
    return {
      head,
      redisTime: Number(time),
      unheard: listeners === 1,
      batches: batches.sort((a, b) => a.order - b.order),
    }
  }
}
