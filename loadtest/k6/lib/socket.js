// The only import of k6's WebSocket. Before k6 1.6 the module is 'k6/experimental/websockets'.
import { WebSocket } from 'k6/websockets'
import { BASE_URL } from './settings.js'

/** Opens a JSON socket and sends `join`. Once it is closed, from either end, the handlers hear no more. */
export function openSocket(door, battle, join, { onMessage, onTick, onClose }) {
  const url = `${BASE_URL.replace(/^http/, 'ws')}/v1/${door}?battle=${encodeURIComponent(battle)}`
  const socket = new WebSocket(url, null, { tags: { name: door, url: door } })
  let open = true

  function lose(why) {
    if (!open) return
    open = false
    onClose(why)
  }

  function send(message) {
    if (socket.readyState === 1) socket.send(JSON.stringify(message))
  }

  socket.onopen = () => (open ? send({ type: 'join', ...join }) : socket.close())
  socket.onerror = (event) => lose(event.error)
  socket.onclose = (event) => lose(`closed with ${event.code}`)
  socket.onmessage = ({ data }) => {
    if (!open) return
    // Parsing every tick would make k6 the bottleneck.
    if (data.startsWith('{"type":"tick"')) onTick?.()
    else onMessage(JSON.parse(data))
  }

  function close() {
    open = false
    socket.close()
  }

  return { send, close }
}
