import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { variablesOf } from '../../local/server.js'
import { LETHAL, wars } from '../battles.js'
import { percentile } from '../report/statistics.js'

/** Opens wars, breaks a crystal in each at one instant, and waits until every player has their grant. */
async function endWars(trial, battles) {
  const { load } = trial
  for (const { tickets } of battles) tickets[0].stats = LETHAL
  const players = await trial.open(battles)
  const finishers = players.filter(({ ticket }) => ticket.stats)
  const others = players.filter(({ ticket }) => !ticket.stats)
  for (const player of others) player.attack(performance.now())
  await load.untilAnswered()

  const killedAt = performance.now()
  for (const finisher of finishers) finisher.attack(killedAt)
  await load.until('every player was paid', () => players.every(({ grants }) => grants > 0))
  const announcementsMs = players.map(({ endedAt }) => endedAt - killedAt)
  const rewardsMs = players.map(({ grantedAt }) => grantedAt - killedAt)
  return {
    grantsPerSecond: (players.length * 1000) / percentile(rewardsMs, 100),
    announcementP50Ms: percentile(announcementsMs, 50),
    announcementP99Ms: percentile(announcementsMs, 99),
    rewardP50Ms: percentile(rewardsMs, 50),
    rewardP99Ms: percentile(rewardsMs, 99),
  }
}

async function closeWars(trial) {
  await trial.serve()
  await endWars(trial, wars(trial.scaled(10), { name: 'warm-up' }))
  const figures = await endWars(trial, wars(trial.scaled(100)))
  return { ...figures, grants: trial.load.total(({ grants }) => grants) }
}

async function payGrantByGrant({ side, stores, options }) {
  const args = [...options.nodeFlag, ...side.args, options.warmUp, options.seconds]
  const env = { ...process.env, ...variablesOf(stores.settings) }
  return JSON.parse((await promisify(execFile)(process.execPath, args, { env, cwd: options.dir })).stdout)
}

async function countLedgerRows({ settings, mysql }) {
  let rows = 0
  for (const url of settings.mysqlUrls) {
    const database = new URL(url).pathname.slice(1)
    rows += (await mysql.admin('SELECT COUNT(*) AS count FROM ??.lasthit_ledger', [database]))[0].count
  }
  return rows
}

export const closeWorkload = {
  title: '100 wars ending at one instant, every player paid',
  sides: ['lasthit-ws', 'grant-by-grant', 'lasthit-uws'],
  repeated: ['grant-by-grant', 'lasthit-uws'],
  columns: ['grantsPerSecond', 'announcementP50Ms', 'announcementP99Ms', 'rewardP50Ms', 'rewardP99Ms'],

  async run(trial) {
    const { grants, ...figures } = await (trial.side.wire ? closeWars(trial) : payGrantByGrant(trial))
    const rows = await countLedgerRows(trial.stores)
    if (rows !== grants) throw new Error(`${grants} grants were reported, but the ledger has ${rows} rows`)
    return figures
  },
}
