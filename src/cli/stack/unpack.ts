import { closeSync, existsSync } from 'node:fs'
import { mkdir, readdir, rename, rm, symlink, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { type Program, run } from './child.js'
import { lockFile } from './lock.js'
import type { System } from './system.js'

export interface UnpackOptions {
  readonly signal?: AbortSignal
  readonly say?: (line: string) => void
}

/** Packages that are unpacked into one folder. apt adds whichever of their libraries this machine lacks. */
export interface Bundle {
  readonly title: string
  /** Starts the folder's name. */
  readonly prefix: string
  readonly packages: readonly string[]
  /** Symbolic links that the packages' own scripts would make, by their paths. */
  readonly links?: Readonly<Record<string, string>>
}

const STORES: Bundle = {
  title: 'Redis and MariaDB',
  prefix: '',
  packages: ['redis-tools', 'mariadb-server-core'],
  // One program, which is the server when it is called by this name.
  links: { 'usr/bin/redis-server': 'redis-check-rdb' },
}
const LOCK_WAIT_MS = 600_000

// The machine's sources, keys and proxy still apply. Its hooks, which write to the system, do not.
const APT_CONFIG = `
Debug::NoLocking "true";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`

/** The system's own Redis and MariaDB packages, unpacked once into the user's cache. Needs no root. */
export async function unpackedPrograms(
  system: System,
  options: UnpackOptions,
): Promise<{ redis: Program; mysql: Program }> {
  const { root, env } = await unpacked(STORES, system, options)
  return {
    redis: { path: join(root, 'usr/bin/redis-server'), env },
    mysql: { path: join(root, 'usr/sbin/mariadbd'), env },
  }
}

/** The folder that holds a bundle, and the environment in which its programs find their libraries. */
export async function unpacked(
  bundle: Bundle,
  system: System,
  options: UnpackOptions,
): Promise<{ root: string; env: { LD_LIBRARY_PATH: string } }> {
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lasthit')
  const root = join(cache, `${bundle.prefix}${system.family[0]}-${system.version}-${process.arch}`)
  if (!existsSync(root)) {
    options.say?.(`Unpacking ${bundle.title} into ${root} (first start only)`)
    await mkdir(cache, { recursive: true })
    const lockFd = await lockFile(`${root}.lock`, LOCK_WAIT_MS, options.signal)
    if (lockFd === undefined) throw new Error(`Another process has held ${root}.lock for too long.`)
    try {
      if (!existsSync(root)) await unpack(bundle, root, options.signal)
    } finally {
      closeSync(lockFd)
    }
  }
  return { root, env: { LD_LIBRARY_PATH: (await libraryDirs(root)).join(':') } }
}

async function unpack({ packages, links = {} }: Bundle, root: string, signal?: AbortSignal): Promise<void> {
  const work = `${root}.partial`
  const archives = join(work, 'archives')
  const exec = (path: string, ...args: string[]): Promise<void> =>
    run({ program: { path, env: { LC_ALL: 'C' } }, args, cwd: work, logPath: `${root}.log` }, signal)
  const apt = (...args: string[]): Promise<void> =>
    exec(
      'apt-get',
      '-qy',
      '-c',
      'apt.conf',
      '-o',
      `Dir::State::Lists=${work}/lists`,
      '-o',
      `Dir::Cache=${work}`,
      '-o',
      `Dir::Cache::Archives=${archives}`,
      ...args,
    )

  await rm(work, { recursive: true, force: true })
  try {
    await mkdir(join(work, 'lists/partial'), { recursive: true })
    await mkdir(join(archives, 'partial'), { recursive: true })
    await writeFile(join(work, 'apt.conf'), APT_CONFIG)
    await apt('update')
    await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages)
    for (const name of await readdir(archives)) {
      // A C library works only with the loader that came with it, so the machine's own stays.
      if (name.endsWith('.deb') && !name.startsWith('libc6_'))
        await exec('dpkg-deb', '-x', join(archives, name), 'root')
    }
    for (const [path, target] of Object.entries(links)) await symlink(target, join(work, 'root', path))
    await rename(join(work, 'root'), root)
  } finally {
    await rm(work, { recursive: true, force: true, maxRetries: 3 })
  }
}

async function libraryDirs(root: string): Promise<string[]> {
  const parents = [join(root, 'usr/lib'), join(root, 'lib')].filter((dir) => existsSync(dir))
  const dirs = await Promise.all(
    parents.map(async (parent) =>
      (await readdir(parent)).filter((name) => name.includes('-linux-')).map((name) => join(parent, name)),
    ),
  )
  return dirs.flat()
}
