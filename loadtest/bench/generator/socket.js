import { connect } from 'node:net'

const [TEXT, BINARY, CLOSE, PING, PONG] = [1, 2, 8, 9, 10]
// Fixed, to save the generator's time, but not zero, which would let some servers skip the unmasking.
const MASK = Buffer.from([0x37, 0xfa, 0x21, 0x3d])
const READ_BUFFER = Buffer.allocUnsafe(256 * 1024)

function frameOf(opcode, payload) {
  const { length } = payload
  const start = length < 126 ? 6 : 8
  const frame = Buffer.allocUnsafe(start + length)
  frame[0] = 0x80 | opcode
  frame[1] = 0x80 | Math.min(length, 126)
  if (length >= 126) frame.writeUInt16BE(length, 2)
  frame.set(MASK, start - 4)
  for (let at = 0; at < length; at++) frame[start + at] = payload[at] ^ MASK[at & 3]
  return frame
}

/**
 * As much of a WebSocket client as a load needs. A library's client spends about as long on a frame as the
 * server does, and would be what is measured. Here a frame is a range of a shared buffer, and no object.
 */
export class LightSocket {
  /** The subprotocol that the server chose. */
  protocol
  #tcp
  #listener
  #upgraded = false
  #closed = false
  #unread = null

  /** `listener` has `onOpen()`, `onFrame(bytes, start, end, binary)` and `onClose(why)`. */
  constructor({ port, path, protocol }, listener) {
    this.#listener = listener
    const callback = (length) => this.#read(READ_BUFFER.subarray(0, length))
    this.#tcp = connect({ host: '127.0.0.1', port, noDelay: true, onread: { buffer: READ_BUFFER, callback } })
    this.#tcp.on('error', (error) => this.#lose(error.message))
    this.#tcp.on('close', () => this.#lose('the connection closed'))
    const head = [
      `GET ${path} HTTP/1.1`,
      `Host: 127.0.0.1:${port}`,
      'Connection: Upgrade',
      'Upgrade: websocket',
      'Sec-WebSocket-Version: 13',
      `Sec-WebSocket-Key: ${Buffer.alloc(16, MASK).toString('base64')}`,
      ...(protocol ? [`Sec-WebSocket-Protocol: ${protocol}`] : []),
    ]
    this.#tcp.write(`${head.join('\r\n')}\r\n\r\n`)
  }

  get bytesDown() {
    return this.#tcp.bytesRead
  }

  get bytesUp() {
    return this.#tcp.bytesWritten
  }

  /** A string is a text frame. */
  send(data) {
    this.#tcp.write(typeof data === 'string' ? frameOf(TEXT, Buffer.from(data)) : frameOf(BINARY, data))
  }

  /** With a reset, so that ten thousand ports do not linger in TIME_WAIT for the next run. */
  close() {
    this.#closed = true
    if (this.#tcp.readyState === 'open') this.#tcp.resetAndDestroy()
    else this.#tcp.destroy()
  }

  #lose(why) {
    if (this.#closed) return
    this.close()
    this.#listener.onClose(why)
  }

  #read(chunk) {
    const bytes = this.#unread ? Buffer.concat([this.#unread, chunk]) : chunk
    let at = this.#upgraded ? 0 : this.#readUpgrade(bytes)
    while (this.#upgraded && !this.#closed && at + 2 <= bytes.length) {
      const size = bytes[at + 1]
      const start = at + (size < 126 ? 2 : size === 126 ? 4 : 10)
      if (start > bytes.length) break
      const end =
        start + (size < 126 ? size : bytes.readUIntBE(at + (size === 126 ? 2 : 4), size === 126 ? 2 : 6))
      if (end > bytes.length) break
      const opcode = bytes[at] & 0x0f
      if (opcode === PING) this.#tcp.write(frameOf(PONG, bytes.subarray(start, end)))
      else if (opcode === CLOSE)
        this.#lose(`closed with ${end > start ? bytes.readUInt16BE(start) : 'no code'}`)
      else this.#listener.onFrame(bytes, start, end, opcode === BINARY)
      at = end
    }
    this.#unread = at < bytes.length ? Buffer.from(bytes.subarray(at)) : null
  }

  /** Returns how many bytes it used. */
  #readUpgrade(bytes) {
    const end = bytes.indexOf('\r\n\r\n')
    if (end < 0) return 0
    const status = bytes.toString('latin1', 0, bytes.indexOf('\r\n'))
    this.#upgraded = status.includes(' 101 ')
    this.protocol = /^sec-websocket-protocol: (\S+)/im.exec(bytes.toString('latin1', 0, end))?.[1]
    if (this.#upgraded) this.#listener.onOpen()
    else this.#lose(status)
    return end + 4
  }
}
