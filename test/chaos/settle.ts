import { setTimeout as sleep } from 'node:timers/promises'
import { createBackend } from './backend.js'
import { EVENT, PLAYERS } from './cast.js'
import type { RunRecord } from './checker/record.js'
import type { Rig } from './rig.js'

// These only say when to stop waiting. The checker does not take the server's word for what is done.
// A correction's job stays for an hour, to watch for late battles.
const WORK_LEFT = [
  `SELECT 1 FROM lasthit.lasthit_jobs WHERE kind NOT IN ('compact', 'prune', 'correct') LIMIT 1`,
  'XA RECOVER',
]
const TOTALS = { players: 'lasthit_player_totals', guilds: 'lasthit_guild_totals' }
const READ_TIMEOUT_MS = 90_000

/** Waits until clients and nodes have finished, or the time is up, and returns the API's last word. */
export async function settle(rig: Rig, isPlaying: () => boolean, withinMs: number) {
  const deadlineMs = performance.now() + withinMs
  const waitWhile = async (busy: () => Promise<boolean>) => {
    while ((await busy()) && performance.now() < deadlineMs) await sleep(250)
  }
  const everywhere = async (query: string) =>
    (await Promise.all(rig.mysqlServers.map((server) => server.admin(query)))).flat()
  await waitWhile(async () => isPlaying() || (await Promise.all(WORK_LEFT.map(everywhere))).flat().length > 0)

  const call = createBackend(rig, AbortSignal.timeout(withinMs + READ_TIMEOUT_MS))
  const last: Pick<RunRecord, 'inventories' | 'boards'> = {
    inventories: {},
    boards: { players: [], guilds: [] },
  }
  const sum = (rows) => rows.reduce((all, { total }) => all + total, 0)
  for (const [kind, table] of Object.entries(TOTALS)) {
    // A board that lost writes with Redis is mended once it is read.
    await waitWhile(async () => {
      last.boards[kind] = (await call('GET', `/v1/events/${EVENT}/rankings/${kind}?limit=1000`)).body.ranks
      return (
        sum(last.boards[kind]) !==
        sum(await everywhere(`SELECT total FROM lasthit.${table} WHERE event = '${EVENT}'`))
      )
    })
  }
  for (const player of [...PLAYERS, 'stranger']) {
    last.inventories[player] = (await call('GET', `/v1/players/${player}/inventory`)).body.items
  }
  return last
}
