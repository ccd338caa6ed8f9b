/** An ack waits for about this much of other players' ticks, at each of its turns of the event loop. */
const SLICE_MS = 0.5
/** Slices grow as the oldest frames wait, so that ticks never starve. */
const DOUBLING_MS = 30

export interface Sender {
  /** Writes all that it has queued, in order, or nothing if that is done already. */
  write(): void
}

interface Round {
  readonly senders: readonly Sender[]
  readonly queuedAt: number
  written: number
}

/**
 * Decides when a node's sockets are written. Those with acks go first. The rest go in slices, oldest first, and the
 * event loop takes in actions and the stores' replies between two slices.
 */
export class SendScheduler {
  #urgent: Sender[] = []
  readonly #rounds: Round[] = []
  #turn: NodeJS.Immediate | undefined

  /** Writes them once this turn of the event loop has done what it has planned, such as making a tick. */
  sendFirst(senders: readonly Sender[]): void {
    for (const sender of senders) this.#urgent.push(sender)
    clearImmediate(this.#turn)
    this.#turn = setImmediate(this.#write)
  }

  sendInSlices(senders: readonly Sender[]): void {
    this.#rounds.push({ senders, queuedAt: performance.now(), written: 0 })
    this.#turn ??= setImmediate(this.#write)
  }

  readonly #write = (): void => {
    const urgent = this.#urgent
    this.#urgent = []
    this.#turn = undefined
    for (const sender of urgent) sender.write()
    this.#writeSlice()
    if (this.#rounds.length > 0) this.#turn ??= setImmediate(this.#write)
  }

  #writeSlice(): void {
    const startedAt = performance.now()
    for (let round = this.#rounds[0]; round; round = this.#rounds[0]) {
      const endsAt = startedAt + SLICE_MS * 2 ** ((startedAt - round.queuedAt) / DOUBLING_MS)
      while (round.written < round.senders.length) {
        round.senders[round.written++]?.write()
        if (performance.now() > endsAt) return
      }
      this.#rounds.shift()
    }
  }
}
