import { type RedisClient, redisUnavailable } from './connection.js'

/** Publish and subscribe. Any message may be lost, so it only ever tells sooner what MySQL would tell later. */
export class Bus {
  readonly #publisher: RedisClient
  readonly #subscriber: RedisClient
  readonly #listeners = new Map<string, Set<(message: string) => void>>()

  constructor(publisher: RedisClient, subscriber: RedisClient) {
    this.#publisher = publisher
    this.#subscriber = subscriber
    subscriber.on('message', (channel: string, message: string) => {
      for (const listener of this.#listeners.get(channel) ?? []) listener(message)
    })
    subscriber.on('ready', () => {
      for (const channel of this.#listeners.keys()) this.#subscribe(channel)
    })
  }

  /** The command with which a script publishes. */
  get publishCommand(): string {
    return 'PUBLISH'
  }

  /** Returns the function that stops listening. */
  listen(channel: string, listener: (message: string) => void): () => void {
    const listeners = this.#listeners.get(channel) ?? new Set()
    if (listeners.size === 0) this.#subscribe(channel)
    this.#listeners.set(channel, listeners.add(listener))
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return
      this.#listeners.delete(channel)
      this.#subscriber.unsubscribe(channel).catch(() => {})
    }
  }

  async publish(channel: string, message: string): Promise<void> {
    await this.#publisher.publish(channel, message).catch((error) => {
      throw redisUnavailable(error)
    })
  }

  #subscribe(channel: string): void {
    // It fails only while the link is down, and `ready` subscribes again.
    this.#subscriber.subscribe(channel).catch(() => {})
  }
}
