import type { Fleet } from '../../support/fleet.js'
import { type Recorder, until } from './recorder.js'

const PLAYED = ['raid-open', 'war-open', 'raid-paused']
const UNATTENDED = ['raid-overdue', 'pinata-parked-in-timer', 'pinata-parked-in-rewards']
const PLAYERS = ['ann', 'bob', 'cat', 'dan', 'eve', 'owed', 'ivy', 'jon', 'kim', 'lee', 'max', 'ned', 'oli']
/** These tell when the sequel was played, which differs in every run. */
const TIMES = ['createdAt', 'reachedAt', 'readyAtMs', 'timeMs']

function withoutTimes(value) {
  return JSON.parse(JSON.stringify(value, (key, inner) => (TIMES.includes(key) ? undefined : inner)))
}

/** What the release itself goes on to do with the stored data, once every obstacle is gone. */
export async function playOn(studio: Recorder, fleet: Fleet, receiver, seats) {
  const none = async (rows) => (await fleet.everywhere(`SELECT 1 FROM ${rows}`)).length === 0
  const allPaid = () => none(`lasthit_battles WHERE status = 'ended' AND sweep_at IS NOT NULL`)
  await studio.call('POST', '/v1/maintenance/resume', { reason: 'upgraded' })
  await studio.order('raid-paused', 'resume')

  const hits = {}
  for (const battle of PLAYED) {
    const fighters = []
    for (const { player, attempt } of seats.filter((seat) => seat.battle === battle && !seat.error)) {
      fighters.push(await studio.join(battle, player, { attempt: attempt + 1 }))
    }
    hits[battle] = []
    for (let turn = 0; ; turn++) {
      const { player, act } = fighters[turn % fighters.length]
      const ack = await act()
      if (ack.error?.code === 'battle_over') break
      hits[battle].push({ player, seq: ack.seq, ...ack.result })
    }
    await until(() => receiver.heard[battle])
    await until(allPaid)
  }

  const results = {}
  for (const battle of [...PLAYED, ...UNATTENDED]) {
    await until(() => receiver.heard[battle])
    results[battle] = receiver.heard[battle].event.data
  }
  await until(allPaid)
  await until(() => none('lasthit_unranked'))
  const answers = await studio.read([
    ...PLAYERS.flatMap((id) => [`/v1/players/${id}/inventory`, `/v1/players/${id}/ledger`]),
    ...['summer', 'autumn'].flatMap((event) =>
      ['players', 'guilds'].map((board) => `/v1/events/${event}/rankings/${board}`),
    ),
  ])
  return withoutTimes({ hits, results, answers })
}
