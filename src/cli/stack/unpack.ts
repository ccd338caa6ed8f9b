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

// apt adds whichever of their libraries this machine lacks.
const PACKAGES = ['redis-tools', 'mariadb-server-core']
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
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lasthit')
  const root = join(cache, `${system.family[0]}-${system.version}-${process.arch}`)
  if (!existsSync(root)) {
    options.say?.(`Unpacking Redis and MariaDB into ${root} (first start only)`)
    await mkdir(cache, { recursive: true })
    const lockFd = await lockFile(`${root}.lock`, LOCK_WAIT_MS, options.signal)
    if (lockFd === undefined) throw new Error(`Another process has held ${root}.lock for too long.`)
    try {
      if (!existsSync(root)) await unpack(root, options.signal)
    } finally {
      closeSync(lockFd)
    }
  }
  const env = { LD_LIBRARY_PATH: (await libraryDirs(root)).join(':') }
  return {
    redis: { path: join(root, 'usr/bin/redis-server'), env },
    mysql: { path: join(root, 'usr/sbin/mariadbd'), env },
  }
}

async function unpack(root: string, signal?: AbortSignal): Promise<void> {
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
    await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...PACKAGES)
    for (const name of await readdir(archives)) {
      // A C library works only with the loader that came with it, so the machine's own stays.
      if (name.endsWith('.deb') && !name.startsWith('libc6_'))
        await exec('dpkg-deb', '-x', join(archives, name), 'root')
    }
    // One program, which is the server when it is called by this name.
    await symlink('redis-check-rdb', join(work, 'root/usr/bin/redis-server'))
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
