import { COMPACT_V2, decodeCompact, encodeCompact, SUBPROTOCOLS } from '../../../dist/protocol/compact.js'
import { applyPatch } from '../../../dist/protocol/patch.js'

/** Longer text than this is a `joined`, whose state the generator has no use for. */
const LONGEST_PARSED_BYTES = 400

const lastAcks = new WeakMap()

const isArrayHead = (byte) => byte >> 4 === 9 || byte === 0xdc

/** Acks are an array of arrays, and a tick is an array that starts with a number. */
const holdsAcks = (bytes, start) => isArrayHead(bytes[start + (bytes[start] === 0xdc ? 3 : 1)])

function readAcks(client, frame) {
  let ack = lastAcks.get(client) ?? null
  for (const patch of decodeCompact(frame)) {
    ack = applyPatch(ack, patch)
    if (ack.result) client.hearAck(ack.result.damage)
    else client.hearFault(JSON.stringify(ack))
  }
  lastAcks.set(client, ack)
}

/** What Lasthit's own client sends. With a build that has only the first compact subprotocol, acts and acks are text. */
export const lasthitWire = {
  entrance: (_url, { battle, role }, token) => ({
    path: `/v1/${role === 'spectator' ? 'watch' : 'play'}?battle=${battle}`,
    protocol: SUBPROTOCOLS.join(', '),
    hello: JSON.stringify({ type: 'join', token }),
  }),

  attack(seq, protocol) {
    if (protocol !== COMPACT_V2) return `[${seq},{"type":"attack"}]`
    return encodeCompact(seq === 1 ? [seq, 0, { type: 'attack' }] : [seq, 0])
  },

  read(client, bytes, start, end, binary) {
    if (binary)
      return holdsAcks(bytes, start) ? readAcks(client, bytes.subarray(start, end)) : client.hearTick()
    const text = bytes.toString('utf8', start, Math.min(end, start + LONGEST_PARSED_BYTES))
    if (text.startsWith('{"type":"joined"')) return client.hearJoined()
    const { type, result } = end - start > LONGEST_PARSED_BYTES ? {} : JSON.parse(text)
    if (type === 'ack' && result) client.hearAck(result.damage)
    else if (type === 'ack' || type === 'error') client.hearFault(text)
    else if (type === 'ended') client.hearEnded()
    else if (type === 'granted') client.hearGranted()
  },
}
