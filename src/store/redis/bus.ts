import { type RedisClient, redisUnavailable } from './connection.js'

/** Publish and subscribe. Any message may be lost, so it only ever tells sooner what MySQL would tell later. */
export class Bus {
  /** The command with which a script publishes. In a Cluster a plain PUBLISH would go to every server. */
  readonly publishCommand: string
  readonly #publisher: RedisClient
  readonly #subscriber: RedisClient
  readonly #listeners = new Map<string, Set<(message: string) => void>>()
  /** Channels whose last subscribe or unsubscribe failed. */
  readonly #unsure = new Set<string>()

  constructor(publisher: RedisClient, subscriber: RedisClient) {
    this.publishCommand = publisher.isCluster ? 'SPUBLISH' : 'PUBLISH'
    this.#publisher = publisher
    this.#subscriber = subscriber
    subscriber.on(subscriber.isCluster ? 'smessage' : 'message', (channel: string, message: string) => {
      for (const listener of this.#listeners.get(channel) ?? []) listener(message)
    })
    subscriber.on('ready', () => {
      for (const channel of this.#listeners.keys()) this.#renew(channel)
    })
    // The address may lead to a new primary now, and a subscriber is never told READONLY.
    publisher.on('ready', () => {
      if (!subscriber.isCluster && subscriber.status === 'ready') subscriber.disconnect(true)
    })
  }

  /** Returns the function that stops listening. */
  listen(channel: string, listener: (message: string) => void): () => void {
    const listeners = this.#listeners.get(channel) ?? new Set()
    if (listeners.size === 0) void this.#send('subscribe', channel)
    this.#listeners.set(channel, listeners.add(listener))
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return
      this.#listeners.delete(channel)
      void this.#send('unsubscribe', channel)
    }
  }

  async publish(channel: string, message: string): Promise<void> {
    await this.#publisher[this.#publisher.isCluster ? 'spublish' : 'publish'](channel, message).catch(
      (error) => {
        throw redisUnavailable(error)
      },
    )
  }

  /** Call every second or so. It repeats what failed, and finds a link that has died without a word. */
  async mend(): Promise<void> {
    if (this.#subscriber.status !== 'ready') return
    for (const channel of this.#unsure) this.#renew(channel)
    // Unanswered, it runs into the socket's time-out, which reconnects. A Cluster pings its subscribers itself.
    if (!this.#subscriber.isCluster) await this.#subscriber.ping().catch(() => {})
  }

  #renew(channel: string): void {
    this.#unsure.delete(channel)
    // First, because a Cluster client would list the channel once more for each try.
    void this.#send('unsubscribe', channel).then(() => {
      if (this.#listeners.has(channel)) void this.#send('subscribe', channel)
    })
  }

  async #send(command: 'subscribe' | 'unsubscribe', channel: string): Promise<void> {
    const subscriber = this.#subscriber
    try {
      await subscriber[subscriber.isCluster ? (`s${command}` as const) : command](channel)
    } catch {
      // A lone server forgets a link's subscriptions with the link, and `ready` makes those that are wanted.
      if (subscriber.isCluster || subscriber.status === 'ready') this.#unsure.add(channel)
    }
  }
}
