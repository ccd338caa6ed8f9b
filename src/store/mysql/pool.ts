import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { createPool, type Pool, type PoolConnection } from 'mysql2'
import { isOutOfConnections } from './errors.js'
import type { MysqlTarget } from './url.js'

const CONNECTIONS = 16
export const MAX_WAITING = 10_000
const CLOSE_MS = 1000
const RETRY_MS = 50
/** How long the pool keeps to the connections that it has, once the server has refused another. */
const SHRINK_MS = 1000

/** The connections to one shard. */
export class ConnectionPool {
  readonly #pool: Pool
  /** mysql2 only ever half-closes them, which a server that hangs never answers. */
  readonly #sockets = new Set<Socket>()
  readonly #loggedIn = new Set<PoolConnection>()
  #regrow: NodeJS.Timeout | undefined

  constructor(target: MysqlTarget, connectTimeoutMs: number) {
    this.#pool = createPool({
      ...target.login,
      stream: () => this.#openSocket(target),
      charset: 'utf8mb4',
      // So that a skipped duplicate counts as no row.
      flags: ['-FOUND_ROWS'],
      connectTimeout: connectTimeoutMs,
      connectionLimit: CONNECTIONS,
      queueLimit: MAX_WAITING,
      // Let go of an idle connection before the server does. mysql2 only looks if maxIdle is under the limit.
      idleTimeout: 3000,
      maxIdle: CONNECTIONS - 1,
      gracefulEnd: true,
    })
    this.#pool.on('connection', (connection) => {
      this.#loggedIn.add(connection)
      const { stream } = connection as unknown as { stream: Socket }
      stream.once('close', () => this.#loggedIn.delete(connection))
    })
  }

  /** If the server has no room for another connection, it waits for an open one until `deadline`. */
  async take(deadline: number): Promise<PoolConnection> {
    for (;;) {
      try {
        return await new Promise((resolve, reject) => {
          this.#pool.getConnection((error, connection) => (error ? reject(error) : resolve(connection)))
        })
      } catch (error) {
        if (!isOutOfConnections(error) || this.#loggedIn.size === 0 || performance.now() > deadline)
          throw error
        this.#shrink()
        await sleep(RETRY_MS)
      }
    }
  }

  async close(): Promise<void> {
    await new Promise((resolve) => {
      setTimeout(resolve, CLOSE_MS).unref()
      this.#pool.end(resolve)
    })
    for (const socket of this.#sockets) socket.destroy()
  }

  #shrink(): void {
    const { config } = this.#pool
    config.connectionLimit = Math.min(this.#loggedIn.size, CONNECTIONS)
    clearTimeout(this.#regrow)
    this.#regrow = setTimeout(() => {
      config.connectionLimit = CONNECTIONS
    }, SHRINK_MS).unref()
  }

  #openSocket({ address, login }: MysqlTarget): Socket {
    const socket = connect({ ...address, noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 })
    this.#sockets.add(socket)
    socket.once('close', () => this.#sockets.delete(socket))
    // mysql2 gives TLS no name for an IP address. Node then reads this field, or else checks for "localhost".
    return Object.assign(socket, { _host: login.host })
  }
}
