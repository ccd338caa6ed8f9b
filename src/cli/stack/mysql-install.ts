import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type Program, run } from './child.js'

/** What differs between one installation of MariaDB or MySQL and another. */
export interface MysqlInstall {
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
    // Relative to the data folder. A starting server deletes the temporary tables in a folder that it shares.
    '--tmpdir=../tmp',
    '--skip-log-bin',
  ]
  if (!version.includes('MariaDB'))
    return { program, args: [...args, '--loose-mysqlx=OFF', '--secure-file-priv=NULL'] }

  const base = join(await realpath(program.path), '../..')
  for (const share of ['share/mariadb', 'share/mysql', 'share'].map((name) => join(base, name))) {
    for (const prefix of ['mariadb', 'mysql']) {
      const bootstrapScripts = ['system', 'performance'].map((kind) =>
        join(share, `${prefix}_${kind}_tables.sql`),
      )
      if (bootstrapScripts.every((path) => existsSync(path))) {
        return {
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
  await mkdir(join(dir, 'tmp'), { recursive: true })
  if (existsSync(join(dir, 'data'))) return
  const partial = join(dir, 'data.partial')
  await rm(partial, { recursive: true, force: true, maxRetries: 3 })
  await mkdir(partial)

  const { program, bootstrapScripts } = install
  const command = { program, cwd: dir, logPath: join(dir, 'server.log') }
  const args = [...install.args, `--datadir=${partial}`]
  if (bootstrapScripts) {
    // mariadb-install-db feeds the server these same scripts, but it breaks on spaces and adds accounts.
    const scripts = await Promise.all(bootstrapScripts.map((path) => readFile(path, 'utf8')))
    const inputPath = join(dir, 'tmp/bootstrap.sql')
    await writeFile(inputPath, ['CREATE DATABASE IF NOT EXISTS mysql;', 'USE mysql;', ...scripts].join('\n'))
    await run({ ...command, args: [...args, '--bootstrap'], inputPath }, signal)
    await rm(inputPath)
  } else {
    await run({ ...command, args: [...args, '--initialize-insecure'] }, signal)
  }
  await rename(partial, join(dir, 'data'))
}
