import type { Outgoing } from '../../protocol/frame.js'
import type { Client } from './connections.js'
import type { PrivateView } from './private-view.js'

/** One client, and the frames that wait for it. They have one queue, so they arrive in order whenever it is written. */
export class Connection {
  readonly client: Client
  /** Null if the rules have none. */
  readonly privateView: PrivateView | null
  /** The fold's answer to the join. It goes out with the next tick, since it holds that tick's state. */
  greeting: { lastSeq: number; resumed: boolean } | null = null
  stage: 'joining' | 'playing' | 'ended' | 'granted' = 'joining'
  /** How many of the frames answer actions. */
  acks = 0
  #frames: Outgoing[] | null = null

  constructor(client: Client, privateView: PrivateView | null) {
    this.client = client
    this.privateView = privateView
  }

  queue(frame: Outgoing): void {
    if (this.#frames) this.#frames.push(frame)
    else this.#frames = [frame]
  }

  write(): void {
    const { client, acks } = this
    const frames = this.#frames
    if (!frames) return
    this.#frames = null
    this.acks = 0
    client.send(frames, acks)
    if (this.greeting && this.stage !== 'joining') {
      this.greeting = null
      client.onJoined()
    }
  }
}
