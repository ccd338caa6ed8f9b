import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { createConnection, escapeId, type RowDataPacket } from 'mysql2/promise'
import { createDataFolder, inspectMysql } from './mysql-install.js'
import { findProgram } from './programs.js'
import { keptSecret } from './secret.js'
import { type ServerOptions, ServerProcess } from './server-process.js'

/** Its `url` names no database. */
export interface MysqlServer extends ServerProcess {
  /** An account with every privilege. */
  readonly adminUrl: string
  /** Runs one statement as that account, on a connection of its own. */
  admin(sql: string, values?: unknown[]): Promise<RowDataPacket[]>
  /** Creates the database if it is missing, and returns the application's URL for it. */
  createDatabase(name: string): Promise<string>
}

// The server cuts a file's path off at 512 bytes, and adds database and table names to this one.
const MAX_DIR_BYTES = 360

// No administrative privilege, so read_only stops the application here as it does in production.
const APP_PRIVILEGES = `SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, TRIGGER, LOCK TABLES, CREATE TEMPORARY TABLES, CREATE VIEW, SHOW VIEW, PROCESS`

/** Starts a MariaDB or MySQL with stock durability, reachable only on loopback and with a password. */
export async function startMysql(options: ServerOptions): Promise<MysqlServer> {
  const dir = resolve(options.dir)
  if (Buffer.byteLength(dir) > MAX_DIR_BYTES) {
    throw new Error(
      `The path ${dir} is over ${MAX_DIR_BYTES} bytes, too long for the database. Use a shorter one.`,
    )
  }
  const install = await inspectMysql(await findProgram('mysql', options))
  await mkdir(dir, { recursive: true, mode: 0o700 })
  const appPassword = await keptSecret(join(dir, 'password'))
  const adminPassword = await keptSecret(join(dir, 'admin-password'))
  const accounts = [
    // MySQL makes this account, with no password. The file runs before the first client is let in.
    'DROP USER IF EXISTS root@localhost;',
    ...account(
      'lasthit',
      appPassword,
      APP_PRIVILEGES + (install.kind === 'MySQL' ? ', XA_RECOVER_ADMIN' : ''),
    ),
    ...account('admin', adminPassword, 'ALL', ' WITH GRANT OPTION'),
  ]
  // Without TLS, MySQL's login encrypts the password with a key that it hands out. On loopback we trust that key.
  const query = install.kind === 'MariaDB' ? '' : '?allowPublicKeyRetrieval=true'
  const urlFor = (login: string, port: number, database = ''): string =>
    `mysql://${login}@127.0.0.1:${port}/${encodeURIComponent(database)}${query}`
  const server = await ServerProcess.start(
    {
      dir,
      program: install.program,
      readyLine: /: ready for connections/,
      async prepare(): Promise<void> {
        await createDataFolder(install, dir, options.signal)
        await writeFile(join(dir, 'accounts.sql'), `${accounts.join('\n')}\n`, { mode: 0o600 })
      },
      args: (port) => [
        ...install.args,
        `--datadir=${join(dir, 'data')}`,
        `--init-file=${join(dir, 'accounts.sql')}`,
        '--bind-address=127.0.0.1',
        `--port=${port}`,
        // No Unix socket, whose path would be limited to about 100 characters.
        '--socket=',
        '--pid-file=server.pid',
        '--skip-name-resolve',
        '--character-set-server=utf8mb4',
        '--max-connections=2000',
        ...(options.args ?? []),
      ],
      url: (port) => urlFor(`lasthit:${appPassword}`, port),
    },
    options.signal,
  )

  const adminUrl = urlFor(`admin:${adminPassword}`, server.port)
  async function admin(sql: string, values?: unknown[]): Promise<RowDataPacket[]> {
    const connection = await createConnection(adminUrl)
    try {
      return (await connection.query<RowDataPacket[]>(sql, values))[0]
    } finally {
      await connection.end().catch(() => connection.destroy())
    }
  }
  async function createDatabase(name: string): Promise<string> {
    await admin(`CREATE DATABASE IF NOT EXISTS ${escapeId(name, true)}`)
    return urlFor(`lasthit:${appPassword}`, server.port, name)
  }
  return Object.assign(server, { adminUrl, admin, createDatabase })
}

function account(name: string, password: string, privileges: string, suffix = ''): string[] {
  const user = `'${name}'@'127.0.0.1'`
  return [
    `CREATE USER IF NOT EXISTS ${user} IDENTIFIED BY '${password}';`,
    `ALTER USER ${user} IDENTIFIED BY '${password}';`,
    `GRANT ${privileges} ON *.* TO ${user}${suffix};`,
  ]
}
