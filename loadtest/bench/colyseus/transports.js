/** Each is loaded only when it is used, so that neither side carries the other's code in its memory. */
export const TRANSPORTS = {
  async ws() {
    const { WebSocketTransport } = await import('@colyseus/ws-transport')
    // Its default of a ping every 3 seconds would cost it CPU that Lasthit does not spend.
    return new WebSocketTransport({ pingInterval: 16_000 })
  },

  async uws() {
    const { uWebSocketsTransport } = await import('@colyseus/uwebsockets-transport')
    const transport = new uWebSocketsTransport()
    // Its own `listen` ignores the host, and would open the port to the network.
    transport.listen = (port, host, _backlog, onListening) =>
      transport.app.listen(host, port, () => onListening())
    return transport
  },
}
