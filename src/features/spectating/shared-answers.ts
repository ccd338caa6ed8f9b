import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import pLimit from 'p-limit'
import { LasthitError } from '../../protocol/errors.js'
import { wellFormedJson } from '../../protocol/json.js'
import type { Shards } from '../../store/mysql/shards.js'

const AT_ONCE = 2
const MAX_WAITING = 16
/** A refusal is kept this long, so that a crowd which asks too early shares one answer. */
const REFUSAL_MS = 500

export interface Answer<T> {
  readonly json: string
  /** How long it may be given out. */
  readonly goodForMs: number
  /** Handed to the making of the next answer for this battle. */
  readonly progress?: T
}

interface Kept<T> {
  readonly packed: Promise<Buffer>
  staleAt: number
  progress?: T
}

/** Costly answers about battles, as gzipped JSON. Each is made once for all who ask, and the latest few are kept. */
export class SharedAnswers<T = never> {
  readonly #name: string
  readonly #maxKept: number
  readonly #make: (id: string, progress?: T) => Promise<Answer<T>>
  readonly #limit = pLimit(AT_ONCE)
  readonly #kept = new Map<string, Kept<T>>()

  constructor(
    shards: Shards,
    name: string,
    maxKept: number,
    make: (id: string, progress?: T) => Promise<Answer<T>>,
  ) {
    this.#name = name
    this.#maxKept = maxKept
    this.#make = make
    // A restore can take back hits that these answers show.
    for (const { timeline } of shards.all) timeline.onReset(() => this.#kept.clear())
  }

  async get(id: string): Promise<Buffer> {
    const known = this.#kept.get(id)
    const kept = known && performance.now() < known.staleAt ? known : this.#start(id, known?.progress)
    // A map keeps the order of insertion, so its first key is the one least lately used.
    this.#kept.delete(id)
    this.#kept.set(id, kept)
    const [oldest = id] = this.#kept.keys()
    if (this.#kept.size > this.#maxKept) this.#kept.delete(oldest)
    return kept.packed
  }

  forget(id: string): void {
    this.#kept.delete(id)
  }

  #start(id: string, progress?: T): Kept<T> {
    if (this.#limit.pendingCount >= MAX_WAITING)
      throw new LasthitError('rate_limited', `This node is making too many ${this.#name}. Try again.`)
    const packed = this.#limit(() => this.#make(id, progress)).then(
      (answer) => {
        kept.staleAt = performance.now() + answer.goodForMs
        kept.progress = answer.progress
        return promisify(gzip)(wellFormedJson(answer.json))
      },
      (error) => {
        kept.staleAt = performance.now() + REFUSAL_MS
        throw error
      },
    )
    const kept: Kept<T> = { packed, staleAt: Number.POSITIVE_INFINITY }
    return kept
  }
}
