import { COMPACT_V1 } from '../../../dist/protocol/compact.js'

/** Longer text than this is a `joined`, whose state the generator has no use for. */
const LONGEST_PARSED_BYTES = 400

/** All that the generator knows of Lasthit's compact subprotocol: JSON text, but for the binary ticks. */
export const lasthitWire = {
  entrance: (_url, { battle, role }, token) => ({
    path: `/v1/${role === 'spectator' ? 'watch' : 'play'}?battle=${battle}`,
    // Every build speaks it, and the next differs only in integers over 32 bits.
    protocol: COMPACT_V1,
    hello: JSON.stringify({ type: 'join', token }),
  }),

  attack: (seq) => `[${seq},{"type":"attack"}]`,

  read(client, bytes, start, end, binary) {
    if (binary) return client.hearTick()
    const text = bytes.toString('utf8', start, Math.min(end, start + LONGEST_PARSED_BYTES))
    if (text.startsWith('{"type":"joined"')) return client.hearJoined()
    const { type, result } = end - start > LONGEST_PARSED_BYTES ? {} : JSON.parse(text)
    if (type === 'ack' && result) client.hearAck(result.damage)
    else if (type === 'ack' || type === 'error') client.hearFault(text)
    else if (type === 'ended') client.hearEnded()
    else if (type === 'granted') client.hearGranted()
  },
}
