import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { startStack } from '../../../src/cli/stack/index.js'
import { liveProcesses, processesOf, query, stoppedAfterTest, testFolder } from './support.js'

function holdStack(dir: string) {
  const holder = spawn(
    process.execPath,
    ['--import', 'tsx', join(import.meta.dirname, 'stack-process.ts'), dir],
    {
      detached: true,
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  )
  onTestFinished(() => void holder.kill('SIGKILL'))
  const pid = Number(holder.pid)
  const lines = createInterface(holder.stdout)[Symbol.asyncIterator]()
  return {
    exited: once(holder, 'exit'),
    nextLine: async () => (await lines.next()).value,
    // Only servers lead a process group of their own.
    serverPids: () =>
      liveProcesses()
        .filter((child) => child.parent === pid && child.group === child.pid)
        .map((child) => child.pid),
    // A terminal signals the whole foreground process group.
    pressCtrlC: () => process.kill(-pid, 'SIGINT'),
    kill: () => holder.kill('SIGKILL'),
  }
}

async function holdStackWithRow(dir: string) {
  const holder = holdStack(dir)
  const { mysqlUrl, mysqlPid } = JSON.parse(await holder.nextLine())
  await query(mysqlUrl, 'CREATE TABLE kept (id INT)', 'INSERT INTO kept VALUES (7)')
  const servers = holder.serverPids()
  expect(servers).toHaveLength(2)
  return { holder, servers, mysqlPid }
}

async function expectRowAfterStart(dir: string) {
  const stack = await stoppedAfterTest(startStack({ dir }))
  expect(await query(stack.mysqlUrls[0], 'SELECT id FROM kept')).toEqual([{ id: 7 }])
}

test('Ctrl-C leaves the stores up while their holder drains, then leaves nothing', async () => {
  const { holder, servers } = await holdStackWithRow(await testFolder())
  holder.pressCtrlC()
  expect(await holder.nextLine()).toBe('draining')
  expect(await holder.exited).toEqual([0, null])
  await expect.poll(() => processesOf(servers)).toEqual([])
})

test.each(['pressCtrlC', 'kill'] as const)(
  'a first start cut short (%s) leaves nothing, and the next one works',
  async (end) => {
    const dir = await testFolder()
    const holder = holdStack(dir)
    const begun = () => ['data.partial', 'data'].some((name) => existsSync(join(dir, 'mysql-0', name)))
    await expect.poll(begun, { interval: 2 }).toBe(true)
    const servers = holder.serverPids()
    holder[end]()
    await holder.exited
    expect(servers).not.toEqual([])
    await expect.poll(() => processesOf(servers)).toEqual([])
    await expect.poll(() => liveProcesses().filter(({ args }) => args.includes(dir))).toEqual([])
    const stack = await stoppedAfterTest(startStack({ dir }))
    expect(await query(stack.mysqlUrls[0], 'SHOW TABLES')).toEqual([])
  },
)

test('an aborted start rejects with the reason', async () => {
  const dir = await testFolder()
  const interrupt = new AbortController()
  const starting = startStack({ dir, signal: interrupt.signal })
  interrupt.abort(new Error('interrupted'))
  await expect(starting).rejects.toThrow('interrupted')
})

test('the stores die with a killed holder, and the next start spares whoever has their ids now', async () => {
  const dir = await testFolder()
  const { holder, servers } = await holdStackWithRow(dir)
  holder.kill()
  await expect.poll(() => processesOf(servers)).toEqual([])

  const bystander = spawn('sleep', ['120'])
  onTestFinished(() => void bystander.kill())
  for (const file of ['redis/server.lock', 'mysql-0/server.lock', 'mysql-0/data/server.pid']) {
    await writeFile(join(dir, file), `${bystander.pid}\n`)
  }
  await expectRowAfterStart(dir)
  expect(liveProcesses().map(({ pid }) => pid)).toContain(bystander.pid)
})

test('a server that outlived its holder and its watcher is ended by the next start', async () => {
  const dir = await testFolder()
  const { holder, mysqlPid } = await holdStackWithRow(dir)
  const [watcher] = processesOf([mysqlPid]).filter(({ pid }) => pid !== mysqlPid)
  process.kill(watcher.pid, 'SIGKILL')
  holder.kill()
  await holder.exited
  expect(liveProcesses().map(({ pid }) => pid)).toContain(mysqlPid)
  await expectRowAfterStart(dir)
  expect(processesOf([mysqlPid])).toEqual([])
})
