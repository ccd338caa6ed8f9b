import { execFileSync } from 'node:child_process'
import { createConnection } from 'mysql2/promise'
import { onTestFinished } from 'vitest'
import { scratchFolder } from '../../support/stores.js'

/** Clean-ups run last to first, so whatever a test starts in this folder stops before it is removed. */
export async function testFolder() {
  const { dir, remove } = await scratchFolder()
  onTestFinished(remove)
  return dir
}

export async function stoppedAfterTest<T extends { stop(): Promise<void> }>(starting: Promise<T>) {
  const started = await starting
  onTestFinished(() => started.stop())
  return started
}

export async function query(url: string, ...statements: string[]) {
  const connection = await createConnection(url)
  try {
    let rows: unknown
    for (const statement of statements) [rows] = await connection.query(statement)
    return rows
  } finally {
    await connection.end()
  }
}

export function liveProcesses() {
  return execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,pgid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => !state.startsWith('Z'))
    .map(([pid, parent, group, , ...args]) => ({
      pid: +pid,
      parent: +parent,
      group: +group,
      args: args.join(' '),
    }))
}

/** A server and its watcher share a process group, named after the server. */
export function processesOf(serverPids: number[]) {
  return liveProcesses().filter(({ group }) => serverPids.includes(group))
}
