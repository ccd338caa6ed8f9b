import assert from 'node:assert/strict'
import { ATTACK, GEM } from '../../support/fleet.js'
import { type Recorder, until } from './recorder.js'

const HOUR_MS = 60 * 60 * 1000
/** Each takes at least one segment, and a checkpoint falls after about 950 of those. */
const HITS_PAST_A_CHECKPOINT = 990
const SWING = { type: 'swing' }
const COIN = { item: 'coin', amount: 50 }
const DROPS = [COIN, { item: '狐の尾', amount: 1, weight: 1 }, { item: 'scale', amount: 3, weight: 1 }]

function raid(config = {}, event = 'summer') {
  const top = [{ item: 'medal', amount: 1, maxRank: 2 }]
  const rewards = { winner: [GEM], top, participation: DROPS, consolation: [COIN] }
  return {
    rules: 'raid',
    event,
    config: { hp: 1000, durationMs: HOUR_MS, cooldownMs: 0, rewards, ...config },
  }
}

function war(config = {}) {
  const rewards = { winner: [{ item: 'crown', amount: 1 }], victory: [GEM], defeat: [COIN] }
  const timing = { durationMs: HOUR_MS, cooldownMs: 0, combo: { windowMs: HOUR_MS } }
  return {
    rules: 'guild-war',
    event: 'summer',
    guilds: ['red', 'blue'],
    config: { hp: 600, ...timing, rewards, ...config },
  }
}

function pinata(config = {}, event = 'summer') {
  return { rules: 'pinata', event, config: { prize: [GEM], favour: DROPS, ...config } }
}

/** Joins players through alternate nodes. */
async function gather(studio: Recorder, battle, players) {
  const seats = []
  for (const [index, id] of players.entries()) seats.push(await studio.join(battle, id, { node: index % 2 }))
  return seats
}

async function takeTurns(seats, count, action: object = ATTACK) {
  for (let turn = 0; turn < count; turn++) assert((await seats[turn % seats.length].act(action)).result)
}

async function fightToTheEnd(seats, action: object = ATTACK) {
  let turn = 0
  while ((await seats[turn % seats.length].act(action)).error?.code !== 'battle_over') turn++
}

/** A phone joins, a tablet replaces it and acts, and the phone comes back and acts. */
async function swapDevices(studio: Recorder, battle, player) {
  const phone = await studio.join(battle, player)
  await takeTurns([phone], 1)
  const tablet = await studio.join(battle, player, { node: 1, session: `${player}-tablet` })
  await takeTurns([tablet], 1)
  assert.equal((await phone.socket.refusal()).code, 'replaced')
  const back = await studio.join(battle, player, { attempt: 2 })
  await takeTurns([back], 1)
  return back
}

export async function endedBattles(studio: Recorder) {
  const counter = { damage: 1000, targets: 1, afterMs: 500 }
  const phases = [{ name: '激昂', hpPercent: 50, blast: 100 }]
  await studio.create('raid-killed', {
    ...raid({ hp: 3000, counter, phases, knockOutMs: 1000 }),
    host: 'gus',
  })
  const killers = await gather(studio, 'raid-killed', ['ann', 'bob'])
  const returned = await swapDevices(studio, 'raid-killed', 'cat')
  const fighters = async () => (await studio.call('GET', '/v1/battles/raid-killed')).state.players
  await until(async () => (await fighters()).some(({ hp }) => hp === 0))
  await fightToTheEnd([returned, ...killers])

  await studio.create('raid-timed-out', raid({ durationMs: 2000, cooldownMs: 5000 }))
  const tooWeak = await gather(studio, 'raid-timed-out', ['ann', 'dan'])
  await takeTurns(tooWeak, 2)
  assert.equal((await tooWeak[0].act()).error.code, 'cooldown')
  await studio.order('raid-timed-out', 'extend', { byMs: 500 })
  await studio.reaches('raid-timed-out', 'ended')

  await studio.create('raid-cancelled', raid())
  await takeTurns(await gather(studio, 'raid-cancelled', ['bob', 'dan']), 3)
  for (const kind of ['pause', 'resume', 'cancel']) await studio.order('raid-cancelled', kind)

  await studio.create('raid-kicked', raid())
  const [cheat, ...honest] = await gather(studio, 'raid-kicked', ['eve', 'ann', 'bob'])
  await takeTurns([cheat], 3)
  await studio.order('raid-kicked', 'kick', { player: 'eve' })
  await fightToTheEnd(honest)

  await studio.create('raid-compacted', raid({ hp: 130_000 }))
  await fightToTheEnd(await gather(studio, 'raid-compacted', ['cat', 'dan']))

  await studio.create('war-compacted', war())
  await fightToTheEnd(await gather(studio, 'war-compacted', ['ann', 'cat', 'bob']))

  await studio.create('raid-pruned', { catalog: 'kappa', event: 'summer' })
  await fightToTheEnd([await studio.join('raid-pruned', 'dan', { stats: { attack: 9000 } })])

  await studio.create('pinata-threw', pinata())
  const guests = await gather(studio, 'pinata-threw', ['ann', 'cat'])
  await takeTurns(guests, 2, SWING)
  assert.equal((await guests[0].act({ type: 'trip' })).error.code, 'rule_error')
  await guests[1].act({ type: 'peek' })
  await fightToTheEnd(guests, SWING)

  await studio.create('pinata-kicked', pinata())
  const [rude, polite] = await gather(studio, 'pinata-kicked', ['eve', 'bob'])
  await takeTurns([rude], 4, SWING)
  await studio.order('pinata-kicked', 'kick', { player: 'eve' })
  await fightToTheEnd([polite], SWING)

  await studio.create('pinata-voided', pinata())
  await (await studio.join('pinata-voided', 'dan')).act({ type: 'light' })
  await studio.reaches('pinata-voided', 'parked')
  await studio.order('pinata-voided', 'void')
}

/** These have their own players and event, since nodes take them up unasked while the others are being read. */
export async function unfinishedWork(studio: Recorder) {
  for (const [id, players] of Object.entries({
    'raid-unpaid': ['owed', 'ivy'],
    'raid-unsent': ['ivy'],
    'raid-unranked': ['jon', 'kim'],
  })) {
    await studio.create(id, raid({}, 'autumn'))
    await fightToTheEnd(await gather(studio, id, players))
  }

  await studio.create('pinata-parked-in-timer', pinata({}, 'autumn'))
  const guests = await gather(studio, 'pinata-parked-in-timer', ['lee', 'max'])
  await takeTurns(guests, 3, SWING)
  await guests[1].act({ type: 'light' })
  await studio.reaches('pinata-parked-in-timer', 'parked')

  await studio.create('pinata-parked-in-rewards', pinata({ encore: true }, 'autumn'))
  const strong = await studio.join('pinata-parked-in-rewards', 'ned', { stats: { power: 500 } })
  await strong.act(SWING)
  await studio.reaches('pinata-parked-in-rewards', 'parked')
}

/** No timer or cooldown of these falls due within the hour, so the rest of each fight has one result. */
export async function openBattles(studio: Recorder) {
  const skills = { heal: {}, buff: { durationMs: HOUR_MS } }
  const phases = [{ name: '激昂', hpPercent: 50, blast: 200 }]
  const config = { hp: 130_000, maxPlayers: 4, skills, phases, counter: { afterMs: HOUR_MS } }
  await studio.create('raid-open', raid(config))
  await studio.turnAway('raid-open', 'fay', 'bad_stats', { attack: -1 })
  const raiders = await gather(studio, 'raid-open', ['ann', 'bob', 'eve'])
  await takeTurns(raiders, 3)
  await studio.order('raid-open', 'kick', { player: raiders.pop().player })
  await raiders[0].act({ type: 'buff', target: 'bob' })
  await takeTurns(raiders, HITS_PAST_A_CHECKPOINT - 60)
  await raiders[1].act({ type: 'heal', target: 'ann' })
  await takeTurns(raiders, 60)
  await swapDevices(studio, 'raid-open', 'cat')
  await raiders[0].act({ type: 'dance' })
  await studio.keepOut('raid-open', 'cat', 'replaced', { session: 'cat-phone', attempt: 1 })
  await studio.keepOut('raid-open', 'eve', 'kicked')
  await studio.keepOut('raid-open', 'fay', 'battle_full')

  await studio.create('war-open', war())
  const warriors = await gather(studio, 'war-open', ['ann', 'cat', 'bob'])
  await takeTurns(warriors, 6)
  await warriors[1].act({ type: 'attack', target: 'ann' })
  await studio.keepOut('war-open', 'eve', 'not_on_roster')

  await studio.create('raid-paused', raid())
  const waiting = await gather(studio, 'raid-paused', ['dan', 'bob'])
  await takeTurns(waiting, 3)
  await studio.order('raid-paused', 'pause')
  assert.equal((await waiting[0].act()).error.code, 'paused')

  await studio.create('war-scheduled', { ...war(), startsAt: '2200-01-01T21:00:00+09:00' })
  assert.equal((await (await studio.join('war-scheduled', 'ann')).act()).error.code, 'not_started')
}

/** The caller stops the nodes before its deadline. */
export async function runningBattle(studio: Recorder) {
  await studio.create('raid-overdue', raid({ durationMs: 3000 }, 'autumn'))
  await takeTurns([await studio.join('raid-overdue', 'oli')], 2)
}
