import { Packr } from 'msgpackr'

// From Protocol.ts in @colyseus/shared-types.
const [JOIN_ROOM, ERROR, ROOM_STATE, ROOM_STATE_PATCH, ROOM_REQUEST, ROOM_RESPONSE] = [10, 11, 14, 15, 21, 22]
const OK = 0

const messagePack = new Packr({ useRecords: false })
const ATTACK = Buffer.concat([messagePack.pack('act'), messagePack.pack({ type: 'attack' })])

/** What Colyseus's own client sends for `joinById` and `room.request('act', …)`. */
export const colyseusWire = {
  async entrance(url, { battle }, token) {
    const response = await fetch(`${url}/matchmake/joinById/${battle}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ battle }),
    })
    if (!response.ok) throw new Error(`Colyseus gave no seat: ${await response.text()}`)
    const { processId, roomId, sessionId } = await response.json()
    return { path: `/${processId}/${roomId}?sessionId=${sessionId}` }
  },

  attack(seq) {
    const request = Buffer.allocUnsafe(2 + ATTACK.length)
    request[0] = ROOM_REQUEST
    // An ID under 128 takes one byte, which is the least that Colyseus can spend on it.
    request[1] = seq % 128
    request.set(ATTACK, 2)
    return request
  },

  read(client, bytes, start, end) {
    const code = bytes[start]
    if (code === ROOM_STATE_PATCH) client.hearTick()
    else if (code === ROOM_RESPONSE) {
      const reply = messagePack.unpack(bytes.subarray(start + 3, end))
      if (bytes[start + 2] === OK) client.hearAck(reply.damage)
      else client.hearFault(JSON.stringify(reply))
    } else if (code === JOIN_ROOM) client.socket.send(Buffer.of(JOIN_ROOM))
    else if (code === ROOM_STATE) client.hearJoined()
    else if (code === ERROR) client.hearFault(bytes.toString('utf8', start + 1, end))
  },
}
