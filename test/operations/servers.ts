import { cp, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { startMysql } from '../../src/cli/stack/index.js'
import { scratchFolder } from '../support/stores.js'

/** Starts database servers for the running test. They all have the same passwords. */
export async function serverFarm() {
  const { dir, remove } = await scratchFolder()
  const servers = []
  onTestFinished(async () => {
    await Promise.all(servers.map((server) => server.kill()))
    await remove()
  })
  return async (args: string[] = []) => {
    const own = join(dir, `${servers.length}`)
    await mkdir(own)
    if (servers.length > 0)
      for (const file of ['password', 'admin-password']) await cp(join(dir, '0', file), join(own, file))
    servers.push(await startMysql({ dir: own, args }))
    return servers.at(-1)
  }
}

/** A MariaDB primary with the database `game`, and an asynchronous replica. */
export async function replicatedPair() {
  const start = await serverFarm()
  const primary = await start(['--log-bin=binlog', '--sync-binlog=1', '--server-id=1'])
  const replica = await start(['--server-id=2', '--read-only'])
  const [{ File, Position }] = await primary.admin('SHOW MASTER STATUS')
  await replica.admin(
    `CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ?, MASTER_USER = 'admin', MASTER_PASSWORD = ?,
      MASTER_LOG_FILE = ?, MASTER_LOG_POS = ?`,
    [primary.port, new URL(primary.adminUrl).password, File, Position],
  )
  await replica.admin('START SLAVE')
  return {
    primary,
    replica,
    url: await primary.createDatabase('game'),
    async catchUp() {
      const [head] = await primary.admin('SHOW MASTER STATUS')
      await replica.admin('DO MASTER_POS_WAIT(?, ?, 60)', [head.File, head.Position])
    },
    async lagBy(seconds) {
      for (const statement of ['STOP SLAVE', `CHANGE MASTER TO MASTER_DELAY = ${seconds}`, 'START SLAVE'])
        await replica.admin(statement)
    },
    async promote() {
      for (const statement of ['STOP SLAVE', 'SET GLOBAL read_only = 0']) await replica.admin(statement)
    },
  }
}
