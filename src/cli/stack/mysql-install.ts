import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type Program, run } from './child.js'

/** What differs between one installation of MariaDB or MySQL and another. */
export interface MysqlInstall {
  readonly kind: 'MariaDB' | 'MySQL'
  readonly program: Program
  /** Leading arguments for every run of the server. */
  readonly args: readonly string[]
  /** The scripts that make MariaDB's system tables. MySQL has its own built in. */
  readonly bootstrapScripts?: readonly string[]
}

export async function inspectMysql(program: Program): Promise<MysqlInstall> {
  const { stdout: version } = await promisify(execFile)(program.path, ['--no-defaults', '--version'], {
    env: { ...process.env, ...program.env },
  })
  const args = [
    '--no-defaults',
    ...(process.getuid?.() === 0 ? ['--user=root'] : []),
    // The data folder, because a starting server deletes other servers' temporary tables from a shared one.
    '--tmpdir=.',
    '--skip-log-bin',
  ]
  if (!version.includes('MariaDB'))
    return { kind: 'MySQL', program, args: [...args, '--loose-mysqlx=OFF', '--secure-file-priv=NULL'] }

  const base = join(await realpath(program.path), '../..')
  for (const share of ['share/mariadb', 'share/mysql', 'share'].map((name) => join(base, name))) {
    for (const prefix of ['mariadb', 'mysql']) {
      const bootstrapScripts = ['system', 'performance'].map((kind) =>
        join(share, `${prefix}_${kind}_tables.sql`),
      )
      if (bootstrapScripts.every((path) => existsSync(path))) {
        return {
          kind: 'MariaDB',
          program,
          args: [...args, `--basedir=${base}`, `--lc-messages-dir=${share}`],
          bootstrapScripts,
        }
      }
    }
  }
  throw new Error(
    `${program.path} is installed without its system table scripts, which belong under ${base}/share.`,
  )
}

/** Makes `dir/data` unless it exists. It appears whole or not at all, so an interrupted start does no harm. */
export async function createDataFolder(
  install: MysqlInstall,
  dir: string,
  signal?: AbortSignal,
): Promise<void> {
  const { kind, program, bootstrapScripts } = install
  const data = join(dir, 'data')
  if (existsSync(data)) {
    // Neither can read the other's files, and trying may damage them.
    const madeBy = existsSync(join(data, 'mysql.ibd')) ? 'MySQL' : 'MariaDB'
    if (madeBy === kind) return
    throw new Error(
      `${data} was made by ${madeBy}, but ${program.path} is ${kind}. Put ${madeBy} first on PATH, or delete that folder to start empty.`,
    )
  }
  const partial = join(dir, 'data.partial')
  await rm(partial, { recursive: true, force: true, maxRetries: 3 })
  await mkdir(partial)

  const command = { program, cwd: dir, logPath: join(dir, 'server.log') }
  const args = [...install.args, `--datadir=${partial}`]
  if (bootstrapScripts) {
    // mariadb-install-db feeds the server these same scripts, but it breaks on spaces and adds accounts.
    const scripts = await Promise.all(bootstrapScripts.map((path) => readFile(path, 'utf8')))
    const inputPath = join(dir, 'bootstrap.sql')
    await writeFile(inputPath, ['CREATE DATABASE IF NOT EXISTS mysql;', 'USE mysql;', ...scripts].join('\n'))
    await run({ ...command, args: [...args, '--bootstrap'], inputPath }, signal)
    await rm(inputPath)
  } else {
    await run({ ...command, args: [...args, '--initialize-insecure'] }, signal)
  }
  await rename(partial, data)
}
