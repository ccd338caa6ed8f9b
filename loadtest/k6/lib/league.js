import { sleep } from 'k6'
import { call, callEach, readBattle, readRound } from './api.js'
import { ATTACK_ITEM, JOIN_ITEM, membersOf } from './battles.js'
import { record } from './judge.js'
import { costsCountOnce, refunds, tableAgrees } from './metrics.js'

/** Enough that a second charge would go through, and show. */
const PURSE = 1_000_000
const LEAD_MS = 2000
const DAY_MS = 86_400_000
const POINTS_FOR_A_WIN = 3
const MOST_ROWS = 1000

/** Pairing, refunds and results are jobs. Returns what `read` last gave. It freezes the virtual user's sockets. */
function poll(plan, read, isDone) {
  for (const deadline = Date.now() + plan.GRACE_SECONDS * 1000; ; sleep(0.5)) {
    const value = read()
    if (isDone(value) || Date.now() > deadline) return value
  }
}

/** Founds two guilds for each battle, gives their members a purse, and has a league pair them. */
function create(run, plan, battleOf) {
  if (plan.BATTLES * 2 > MOST_ROWS) throw new Error(`BATTLES takes up to ${MOST_ROWS / 2} in a league`)
  const guilds = Array.from({ length: plan.BATTLES * 2 }, (_, index) => `${run}-g${index}`)
  const items = [JOIN_ITEM, ATTACK_ITEM].map((item) => ({ item, amount: PURSE }))
  for (const guild of guilds) {
    const members = membersOf(guild, plan)
    const joins = members.map((player) => [`guilds/${guild}/members/${player}`])
    const purses = members.map((player) => [`players/${player}/grants`, { items }])
    call('guild', 'PUT', `guilds/${guild}`, {})
    callEach('member', 'PUT', joins)
    callEach('purse', 'POST', purses, { 'idempotency-key': 'purse' })
  }

  const isoIn = (ms) => new Date(Date.now() + ms).toISOString()
  const league = {
    guilds,
    rounds: [isoIn(LEAD_MS)],
    rosterLeadMs: LEAD_MS,
    battle: battleOf(run, plan).request,
  }
  call('event', 'PUT', `events/${run}`, { closesAt: isoIn(DAY_MS), league })
  const round = poll(plan, () => readRound(run, 1), Boolean)
  if (round?.wars.length !== plan.BATTLES) throw new Error(`The league paired ${JSON.stringify(round)}`)
  sleep(Math.max(0, Date.parse(round.startsAt) - Date.now()) / 1000)
  return round.wars.map(({ battle, guilds }) => ({ id: battle, guilds }))
}

/** A pass is taken once, and comes back once to a player who landed no hit. Each hit takes one stamina. */
function paidRightly({ hits }, passRows, inventory) {
  const stamina = inventory.find(({ item }) => item === ATTACK_ITEM).amount
  const expected = hits > 0 ? [PURSE, -1] : [PURSE, -1, 1]
  return stamina === PURSE - hits && `${passRows.map(({ amount }) => amount)}` === `${expected}`
}

function judgeCosts({ id, players, plan }) {
  const readEach = (name, query = '') =>
    callEach(
      name,
      'GET',
      players.map((player) => [`players/${player.id}/${name}${query}`]),
    )
  function findWronged() {
    const ledgers = readEach('ledger', `?order=oldest&item=${JOIN_ITEM}`)
    const inventories = readEach('inventory')
    return players.filter(
      (player, seat) => !paidRightly(player, ledgers[seat].entries, inventories[seat].items),
    )
  }
  const wronged = poll(plan, findWronged, ({ length }) => length === 0)
  const breach = `the costs of ${wronged.length} players were not used or returned exactly once`
  record(costsCountOnce, wronged.length === 0, id, breach)
  refunds.add(players.filter((player) => player.hits === 0 && !wronged.includes(player)).length)
}

/** Holds the round and the table against the winner and the damage that the players heard of. */
function judgeTable({ run, id, guilds, players, plan }) {
  const winner = readBattle(id).outcome?.winningTeam
  const readResult = () => readRound(run, 1).results.find(({ battle }) => battle === id)
  const result = poll(plan, readResult, Boolean)
  const expected = guilds.map((guild) => {
    const members = players.filter((player) => membersOf(guild, plan).includes(player.id))
    const score = members.reduce((sum, { damage }) => sum + damage, 0)
    const wins = guild === winner ? 1 : 0
    return JSON.stringify({ guild, wins, losses: 1 - wins, points: POINTS_FOR_A_WIN * wins, score })
  })
  function findMissing() {
    const { table } = call('table', 'GET', `events/${run}/table?limit=${MOST_ROWS}`)
    const rows = table.map(({ guild, wins, losses, points, score }) =>
      JSON.stringify({ guild, wins, losses, points, score }),
    )
    return expected.filter((row) => !rows.includes(row))
  }
  const missing = poll(plan, findMissing, ({ length }) => length === 0)
  const agrees = guilds.includes(winner) && result?.winner === winner && missing.length === 0
  record(
    tableAgrees,
    agrees,
    id,
    `${winner} won, the round says ${result?.winner}, the table lacks [${missing}]`,
  )
}

export const LEAGUE = {
  create,
  judge(war) {
    judgeCosts(war)
    judgeTable(war)
  },
  thresholds: { costs_count_once: ['rate==1'], refunds: ['count>0'], table_agrees: ['rate==1'] },
}
