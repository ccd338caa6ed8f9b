import { WebSocket } from 'ws'
import { decodeCompact } from '../../src/protocol/compact.js'
import { applyPatch } from '../../src/protocol/patch.js'
import type { Transcript } from './checker/record.js'

export interface Pause {
  battle: string
  /** Every node that the action was sent to. */
  urls: string[]
  from: number
  until: number
}

export type TappedSocket = InstanceType<ReturnType<typeof tapWire>['Socket']>

const RECORDED = ['joined', 'ack', 'ended', 'granted']

/** A WebSocket class for the client library that records what crosses it, and can be made to fail. */
export function tapWire() {
  const byTicket = new Map<string, { transcript: Transcript; waiting: Map<number, Omit<Pause, 'until'>> }>()
  const sockets = new Set<Socket>()
  const pauses: Pause[] = []

  class Socket extends WebSocket {
    #client: ReturnType<typeof byTicket.get>
    #heardBefore = 0
    #attempt: number | undefined
    #slots = []
    #ack = null
    #deaf = false
    #mute = false

    constructor(url, protocols) {
      super(url, protocols)
      sockets.add(this)
      this.on('close', () => sockets.delete(this))
    }

    override send(data) {
      const message = typeof data === 'string' ? JSON.parse(data) : this.#readAct(data)
      if (message.type === 'join') {
        this.#client = byTicket.get(message.token)
        this.#heardBefore = this.#client.transcript.heard.length
        this.#client.transcript.session = message.session
        this.#attempt = message.attempt
      } else {
        const { transcript, waiting } = this.#client
        const [seq, action] = Array.isArray(message) ? message : [message.seq, message.action]
        const battle = new URL(this.url).searchParams.get('battle')
        transcript.sent[seq] ??= action
        if (!waiting.has(seq)) waiting.set(seq, { battle, urls: [], from: Date.now() })
        waiting.get(seq).urls.push(this.url)
      }
      super.send(data)
    }

    #readAct(frame: Uint8Array) {
      const [seq, slot, action] = decodeCompact(frame) as [number, number, object?]
      if (action) this.#slots[slot] = action
      return { seq, action: this.#slots[slot] }
    }

    /** Each is a patch of the one before. Any other binary frame is a tick. */
    #recordAcks(data: ArrayBuffer) {
      const frame = decodeCompact(new Uint8Array(data))
      if (!Array.isArray(frame[0])) return
      for (const patch of frame) {
        this.#ack = applyPatch(this.#ack, patch as never)
        this.#record({ type: 'ack', ...structuredClone(this.#ack) })
      }
    }

    override emit(event, ...args) {
      // The close code would tell a deaf client why it was turned away.
      if (event === 'close' && this.#deaf) return super.emit(event, 1006, Buffer.alloc(0))
      if (event !== 'message') return super.emit(event, ...args)
      const [data, isBinary] = args
      // Ticks are most of the traffic. What they add up to is recorded from the client's state.
      if (isBinary) this.#recordAcks(data)
      else if (data.toString('latin1', 0, 14) !== '{"type":"tick"') this.#record(JSON.parse(data))
      return this.#deaf || super.emit(event, ...args)
    }

    #record({ state: _, ...message }) {
      const { transcript, waiting } = this.#client ?? {}
      if (message.type === 'joined') message.heardBefore = this.#heardBefore
      if (RECORDED.includes(message.type)) transcript.heard.push({ ...message, attempt: this.#attempt })
      if (message.type !== 'ack' || !waiting.has(message.seq)) return
      pauses.push({ ...waiting.get(message.seq), until: Date.now() })
      waiting.delete(message.seq)
    }

    get transcript() {
      return this.#client?.transcript
    }

    override close(...args) {
      if (!this.#mute) super.close(...args)
    }

    /** What arrives from now on is recorded, as the server did say it, but never reaches the client. */
    deafen() {
      this.#deaf = true
    }

    vanish(silently: boolean) {
      // The wait for these is the client's own doing.
      this.#client?.waiting.clear()
      if (!silently || this.readyState !== WebSocket.OPEN) return this.terminate()
      this.#mute = true
      this.onclose?.({ code: 1006 } as never)
      setTimeout(() => this.terminate(), 3000).unref()
    }
  }

  return {
    Socket,
    sockets,
    pauses,
    /** Whatever crosses a socket that joins with this ticket goes into the transcript. */
    follow: (ticket: string, transcript: Transcript) =>
      byTicket.set(ticket, { transcript, waiting: new Map() }),
  }
}
