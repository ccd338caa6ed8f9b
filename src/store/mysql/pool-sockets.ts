import { connect, type Socket } from 'node:net'

interface Address {
  readonly host: string
  readonly port: number
  readonly socketPath?: string
}

/** The sockets under one pool. mysql2 only ever half-closes them, which a server that hangs never answers. */
export class PoolSockets {
  readonly #sockets = new Set<Socket>()

  /** For mysql2's `stream` option. */
  readonly open = ({ config: { host, port, socketPath } }: { config: Address }): Socket => {
    const socket = socketPath
      ? connect(socketPath)
      : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 })
    this.#sockets.add(socket)
    socket.once('close', () => this.#sockets.delete(socket))
    // mysql2 gives TLS no name for an IP address. Node then reads this field, or else checks for "localhost".
    return Object.assign(socket, { _host: host })
  }

  cutAll(): void {
    for (const socket of this.#sockets) socket.destroy()
  }
}
