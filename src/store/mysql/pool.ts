import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TLSSocket } from 'node:tls'
import { createPool, type Pool, type PoolConnection, type RowDataPacket } from 'mysql2'
import { isOutOfConnections } from './errors.js'
import type { MysqlTarget } from './url.js'

const CONNECTIONS = 16
export const MAX_WAITING = 10_000
const CLOSE_MS = 1000
const RETRY_MS = 50
/** How long the pool keeps to the connections that it has, once there was no room for another. */
const SHRINK_MS = 1000

const RUNNING = `SELECT ID AS id FROM information_schema.PROCESSLIST
  WHERE ID IN (?) AND ID != CONNECTION_ID() AND COMMAND != 'Sleep'`

class PoolFullError extends Error {}

/** Under TLS this is not the socket that the pool opened. */
const streamOf = (connection: PoolConnection): Socket => (connection as unknown as { stream: Socket }).stream

/** The driver checked the authority before it logged in. This fails as the driver does for a wrong name. */
function checkCommonName(connection: PoolConnection, name: string): void {
  const subject = (streamOf(connection) as TLSSocket).getPeerX509Certificate()?.subject
  if (subject?.split('\n').includes(`CN=${name}`)) return
  connection.end()
  throw Object.assign(new Error(`its certificate is not for ${name}`), { code: 'HANDSHAKE_SSL_ERROR' })
}

/** The connections to one shard. */
export class ConnectionPool {
  readonly #pool: Pool
  /** mysql2 only ever half-closes them, which a server that hangs never answers. */
  readonly #sockets = new Set<Socket>()
  readonly #loggedIn = new Set<PoolConnection>()
  /** The server's IDs of connections that we hung up on. A commit that waits for a disk or a replica outlives that. */
  readonly #abandoned = new Set<number>()
  readonly #timeoutMs: number
  readonly #commonName: string | undefined
  #regrow: NodeJS.Timeout | undefined

  constructor(target: MysqlTarget, timeoutMs: number) {
    this.#timeoutMs = timeoutMs
    this.#commonName = target.commonName
    this.#pool = createPool({
      ...target.login,
      stream: ({ config }: { config: { ssl: object } }): Socket => {
        // A resumed TLS session shows no certificate, and mysql2 resumes those of the same options object.
        if (target.commonName) config.ssl = { ...config.ssl }
        return this.#openSocket(target)
      },
      charset: 'utf8mb4',
      // So that a skipped duplicate counts as no row.
      flags: ['-FOUND_ROWS'],
      connectTimeout: timeoutMs,
      connectionLimit: CONNECTIONS,
      queueLimit: MAX_WAITING,
      // Let go of an idle connection before the server does. mysql2 only looks if maxIdle is under the limit.
      idleTimeout: 3000,
      maxIdle: CONNECTIONS - 1,
      gracefulEnd: true,
    })
  }

  /** If there is no room for another connection, it waits for an open one. */
  async take(): Promise<PoolConnection> {
    const deadline = performance.now() + this.#timeoutMs
    for (;;) {
      try {
        const connection = await new Promise<PoolConnection>((resolve, reject) => {
          this.#pool.getConnection((error, taken) => (error ? reject(error) : resolve(taken)))
        })
        if (this.#loggedIn.has(connection)) return connection
        if (this.#commonName) checkCommonName(connection, this.#commonName)
        await this.#admit(connection)
        return connection
      } catch (error) {
        if (!(isOutOfConnections(error) || error instanceof PoolFullError)) throw error
        this.#shrink()
        if (this.#openCount === 0 || performance.now() > deadline) throw error
        await sleep(RETRY_MS)
      }
    }
  }

  /** Hangs up. The connection keeps its place in the pool for as long as the server runs its statement. */
  abandon(connection: PoolConnection): void {
    this.#abandoned.add(connection.threadId)
    connection.destroy()
  }

  async close(): Promise<void> {
    await new Promise((resolve) => {
      setTimeout(resolve, CLOSE_MS).unref()
      this.#pool.end(resolve)
    })
    for (const socket of this.#sockets) socket.destroy()
  }

  get #openCount(): number {
    return [...this.#loggedIn].filter((connection) => streamOf(connection).writable).length
  }

  /** It asks the server that it has just reached, as a failover leaves the abandoned ones on another. */
  async #admit(connection: PoolConnection): Promise<void> {
    this.#loggedIn.add(connection)
    streamOf(connection).once('close', () => this.#loggedIn.delete(connection))
    const fits = (): boolean =>
      this.#abandoned.size === 0 || this.#openCount + this.#abandoned.size <= CONNECTIONS
    if (fits()) return
    const ids = [...this.#abandoned]
    const [running] = await connection
      .promise()
      .query<RowDataPacket[]>({ sql: RUNNING, timeout: this.#timeoutMs }, [ids])
      .catch((error) => {
        connection.destroy()
        throw error
      })
    for (const id of ids) if (!running.some((row) => row.id === id)) this.#abandoned.delete(id)
    if (fits()) return
    this.#loggedIn.delete(connection)
    connection.end()
    throw new PoolFullError(`it still runs ${this.#abandoned.size} statements that timed out`)
  }

  #shrink(): void {
    const { config } = this.#pool
    config.connectionLimit = Math.max(1, this.#openCount)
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
