import { once } from 'node:events'
import { WebSocket } from 'ws'

/** A client with no logic of its own: it sends what it is told to, and keeps all that it hears. */
export class RawSocket {
  readonly messages = []
  readonly socket: WebSocket
  /** Resolves with the close code. */
  readonly closed: Promise<number>
  #taken = new Set()
  #waiters = new Set<() => void>()

  static async open(url) {
    const client = new RawSocket(new WebSocket(url.replace(/^http/, 'ws'), { perMessageDeflate: false }))
    await once(client.socket, 'open')
    return client
  }

  constructor(socket) {
    this.socket = socket
    const wake = () => {
      for (const waiter of this.#waiters) waiter()
    }
    socket.on('message', (data) => {
      this.messages.push(JSON.parse(data))
      wake()
    })
    socket.on('error', () => {})
    socket.on('close', wake)
    this.closed = new Promise((resolve) => socket.on('close', resolve))
  }

  send(message) {
    this.socket.send(
      typeof message === 'string' || message instanceof Uint8Array ? message : JSON.stringify(message),
    )
  }

  /** Sends an action and returns its ack. */
  act(seq, action: unknown = { type: 'attack' }) {
    this.send({ type: 'act', seq, action })
    return this.next('ack', (ack) => ack.seq === seq)
  }

  /** The first such message that no earlier call returned. It rejects if the socket closes without one. */
  next(type, matches = (_message) => true) {
    return new Promise<Record<string, never>>((resolve, reject) => {
      const look = () => {
        const found = this.messages.find((one) => one.type === type && !this.#taken.has(one) && matches(one))
        if (!found && this.socket.readyState !== WebSocket.CLOSED) return
        this.#waiters.delete(look)
        this.#taken.add(found)
        if (found) resolve(found)
        else reject(new Error(`Closed with no ${type}, after ${JSON.stringify(this.messages.at(-1))}`))
      }
      this.#waiters.add(look)
      look()
    })
  }

  all(type) {
    return this.messages.filter((message) => message.type === type)
  }

  /** Waits for the close, and returns the code of the error before it and the close code. */
  async refusal() {
    const closeCode = await this.closed
    return { code: this.all('error')[0]?.code, closeCode }
  }

  close() {
    this.socket.terminate()
  }
}
