import { COMPACT_V2, encodeCompact, type Subprotocol } from '../protocol/compact.js'
import { type Answer, type Frame, type Outgoing, SharedFrame } from '../protocol/frame.js'
import { type Json, wellFormedJson } from '../protocol/json.js'
import { type Patch, patchBetween } from '../protocol/patch.js'

/** Turns what one connection is to be sent into frames of its subprotocol. */
export class FrameEncoder {
  readonly #binaryAcks: boolean
  #lastAck: Json = null

  constructor(subprotocol: Subprotocol) {
    this.#binaryAcks = subprotocol === COMPACT_V2
  }

  encode(messages: readonly Outgoing[]): readonly Frame[] {
    if (messages.every(isShared)) return messages
    const frames: Frame[] = []
    let acks: Patch[] = []
    for (const message of messages) {
      if (isAnswer(message)) {
        if (this.#binaryAcks) acks.push(this.#patchFor(message))
        else frames.push(`{"type":"ack","seq":${message.seq},${wellFormedJson(message.answer)}}`)
        continue
      }
      if (acks.length > 0) {
        frames.push(frameOf(acks))
        acks = []
      }
      frames.push(isShared(message) ? message : wellFormedJson(message))
    }
    if (acks.length > 0) frames.push(frameOf(acks))
    return frames
  }

  #patchFor({ seq, answer }: Answer): Patch {
    const before = this.#lastAck
    this.#lastAck = JSON.parse(`{"seq":${seq},${answer}}`)
    return patchBetween(before, this.#lastAck)
  }
}

function isShared(message: Outgoing): message is SharedFrame {
  return message instanceof SharedFrame
}

function isAnswer(message: Outgoing): message is Answer {
  return typeof message !== 'string' && !isShared(message)
}

function frameOf(acks: readonly Patch[]): Frame {
  return new SharedFrame(encodeCompact(acks), true)
}
