/** What servers/bare.js speaks: JSON text, but for the binary ticks. The first text is the state. */
export const bareWire = {
  entrance: (_url, { battle }, token) => ({ path: `/${battle}`, hello: JSON.stringify({ token }) }),

  attack: (seq) => `{"seq":${seq},"action":{"type":"attack"}}`,

  read(client, bytes, start, end, binary) {
    if (binary) return client.hearTick()
    const text = bytes.toString('utf8', start, end)
    if (text.startsWith('{"state"')) return client.hearJoined()
    const { result } = JSON.parse(text)
    if (result) client.hearAck(result.damage)
    else client.hearFault(text)
  },
}
