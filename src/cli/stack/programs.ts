import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, resolve } from 'node:path'
import type { Program } from './child.js'
import { installCommand, readSystem } from './system.js'
import { type UnpackOptions, unpackedPrograms } from './unpack.js'

const NAMES = {
  redis: ['redis-server', 'valkey-server'],
  mysql: ['mariadbd', 'mysqld'],
} as const

// Servers are installed here, but only root has these folders on its PATH.
const SERVER_DIRS = ['/usr/local/sbin', '/usr/sbin']

/** The installed server for this store, or else Debian's or Ubuntu's, unpacked into the user's cache. */
export async function findProgram(store: keyof typeof NAMES, options: UnpackOptions): Promise<Program> {
  const dirs = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...SERVER_DIRS]
  const path = dirs.flatMap((dir) => NAMES[store].map((name) => resolve(dir, name))).find(isExecutable)
  if (path) return { path }

  const system = readSystem()
  const missing = `The local stack needs ${NAMES[store].join(' or ')}, and neither is on PATH.`
  const advice = `Install Redis and MariaDB, then start again:\n\n  ${installCommand(system)}\n`
  if (!system.family.includes('debian')) throw new Error(`${missing} ${advice}`)
  try {
    return (await unpackedPrograms(system, options))[store]
  } catch (cause) {
    options.signal?.throwIfAborted()
    throw new Error(`${missing} Unpacking them failed: ${(cause as Error).message}\n\n${advice}`, { cause })
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}
