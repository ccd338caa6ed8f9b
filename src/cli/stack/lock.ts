import { spawnSync } from 'node:child_process'
import { closeSync, constants, openSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const MACOS_O_EXLOCK = 0x20
const RETRY_MS = 25

/**
 * Locks a file and returns its descriptor, or undefined if it stays locked for `waitMs`.
 * The kernel holds the lock until every copy of the descriptor is closed, so it is never stale after kill -9.
 */
export async function lockFile(
  path: string,
  waitMs: number,
  signal?: AbortSignal,
): Promise<number | undefined> {
  const deadlineMs = performance.now() + waitMs
  for (;;) {
    signal?.throwIfAborted()
    const fd = process.platform === 'darwin' ? openLocked(path) : openAndFlock(path)
    if (fd !== undefined || performance.now() >= deadlineMs) return fd
    await sleep(RETRY_MS)
  }
}

function openLocked(path: string): number | undefined {
  try {
    return openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NONBLOCK | MACOS_O_EXLOCK, 0o600)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined
    throw error
  }
}

// Node has no flock(2). The lock that flock(1) takes on a shared descriptor outlives that program.
function openAndFlock(path: string): number | undefined {
  const fd = openSync(path, 'a', 0o600)
  const { status, error, stderr } = spawnSync('flock', ['-n', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', fd],
  })
  if (status === 0) return fd
  closeSync(fd)
  if (status === 1) return undefined
  throw new Error(`Could not lock ${path}: ${error?.message ?? stderr}`)
}
