/** A node that loads a checkpoint checks its rules against at least this many answers that follow it. */
const ANSWERS_AFTER = 100

export interface Checkpoint {
  readonly position: number
  readonly hash: string
  readonly state: string
}

/** Holds each checkpoint back until enough answers follow it. Changed rules could load one at the log's end unnoticed. */
export class Checkpoints {
  #held: Checkpoint | null = null
  #answers = 0
  #ready: Checkpoint | null = null

  /** Call after each segment, with the checkpoint that falls there, if one does. */
  note(answers: number, next: Checkpoint | null): void {
    this.#answers += answers
    if (!next && (!this.#held || this.#answers < ANSWERS_AFTER)) return
    this.#ready = this.#held ?? this.#ready
    this.#held = next
    this.#answers = 0
  }

  /** The latest that may be stored. Each is given out once. */
  take(): Checkpoint | null {
    const ready = this.#ready
    this.#ready = null
    return ready
  }
}
