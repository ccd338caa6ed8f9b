import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { createBackend } from './backend.js'
import { check } from './checker/check.js'
import { checkDesk } from './checker/desk.js'
import { readDeskRows } from './checker/desk-rows.js'
import { checkMaintenance } from './checker/maintenance.js'
import type { RunRecord } from './checker/record.js'
import { checkSeason } from './checker/season.js'
import { readShards, splitOff } from './checker/stored.js'
import { createClerks } from './clerks.js'
import { createCrowd } from './crowd.js'
import { createDesk } from './desk.js'
import { createFaults } from './faults.js'
import { playMaintenance } from './maintenance.js'
import { followErrors, isExpected } from './node-errors.js'
import { voidWhatCannotGoOn } from './operator.js'
import { type Rig, startRig } from './rig.js'
import { ROUNDS, runSchedule } from './schedule.js'
import { createSeason } from './season.js'
import { settle } from './settle.js'

export interface ChaosOptions {
  seed: number
  /** The least number to play. Battles keep coming until the last fault has healed. */
  battles: number
  faults: number
  rounds?: typeof ROUNDS
  /** Another build to run, and SQL to run on each shard first. */
  binary?: string
  alter?: readonly string[]
  /** How long after the last fault everything must be over and paid. */
  settleMs?: number
  /** Whether a season is played beside the battles, with kills of its own. */
  season?: boolean
  /** Whether a member of staff corrects rewards, pays gifts and erases a player meanwhile, and then holds a maintenance. */
  desk?: boolean
  say?(line: string): void
}

export type ChaosResult = Awaited<ReturnType<typeof runChaos>>

const BATTLE_EVERY_MS = 400
const MAX_BATTLES_AT_ONCE = 30
const SETTLE_MS = 90_000
/** A little under the wait for a commit that a node counts as an outage. */
const STALL_MS = 400

/** Plays battles under faults on a rig of its own, heals it, and has the checker judge the run. */
export async function runChaos(options: ChaosOptions) {
  const rig = await startRig(options)
  const over = new AbortController()
  try {
    return await playAndCheck(rig, options, over)
  } finally {
    over.abort()
    await rig.stop()
  }
}

async function playAndCheck(rig: Rig, options: ChaosOptions, over: AbortController) {
  const { seed, rounds = ROUNDS, settleMs = SETTLE_MS, say = () => {} } = options
  const startedAt = Date.now()
  const lag = monitorEventLoopDelay()
  lag.enable()
  const call = createBackend(rig, over.signal)
  const crowd = createCrowd(rig, call, seed, over.signal)
  const playing = new Set<Promise<void>>()
  const errors: Error[] = []
  const track = (work: Promise<void>) => {
    const tracked = work
      .catch((error) => void (over.signal.aborted || errors.push(error)))
      .finally(() => playing.delete(tracked))
    playing.add(tracked)
  }

  let striking = true
  const schedule = runSchedule(createFaults(rig, crowd), { seed, count: options.faults, rounds, say })
  const stopStriking = () => {
    striking = false
  }
  schedule.then(stopStriking, (error) => stopStriking(errors.push(error)))
  const clerks = createClerks(call, seed)
  track(clerks.work(() => striking))
  const season = options.season ? createSeason(rig, call, seed, over.signal, say) : undefined
  if (season) track(season.play())
  const desk = options.desk ? createDesk(rig, call, over.signal, say) : undefined
  if (desk) track(desk.work())
  const readErrors = followErrors(rig.nodes)
  voidWhatCannotGoOn(call, readErrors, crowd, over.signal).catch(
    (error) => over.signal.aborted || errors.push(error),
  )
  let launchedAt = Date.now()
  // A server that lets no battle end must not hold the run up for ever.
  const wantsMore = () => crowd.battles.length < options.battles && Date.now() - launchedAt < settleMs
  while (striking || (errors.length === 0 && wantsMore())) {
    if (playing.size < MAX_BATTLES_AT_ONCE) {
      track(crowd.playBattle(crowd.battles.length))
      launchedAt = Date.now()
    }
    await sleep(BATTLE_EVERY_MS)
  }
  if (errors[0]) throw errors[0]
  const { injected, missed } = await schedule

  lag.disable()
  const last = await settle(rig, () => playing.size > 0, settleMs)
  if (errors[0]) throw errors[0]
  const maintenance = desk && playing.size === 0 ? await playMaintenance(rig, over.signal) : undefined
  const nodeErrors = readErrors()
  for (const battle of crowd.battles)
    battle.parked = nodeErrors.some((error) => error.battle === battle.id && error.msg === 'battle parked')
  const troubles = [
    ...injected.filter(({ harms }) => harms !== 'clients'),
    ...(season?.record.kills ?? []),
    ...(desk?.record.lostReplies ?? []),
    ...crowd.pauses.filter(({ from, until }) => until - from > STALL_MS),
  ].map(({ from, until }) => ({ from, until }))
  const record: RunRecord = { battles: crowd.battles, troubles, ...clerks.record, ...last }
  record.postings = [...record.postings, ...crowd.funding]
  over.abort()
  const { mysqlUrls } = rig.settings
  const [others, seasonRows] = splitOff(await readShards(mysqlUrls), /^(season|league)-/)
  const [rest, ofDesk] = splitOff(others, /^desk-/)
  const [stored, ofMaintenance] = splitOff(rest, /^maintenance-/)
  const deskRows = desk && { ...ofDesk, ...(await readDeskRows(mysqlUrls, desk.record)) }
  return {
    seed,
    tookMs: Date.now() - startedAt,
    record,
    stored,
    injected,
    missed,
    season: season && { record: season.record, stored: seasonRows },
    desk: desk && { record: desk.record, stored: deskRows },
    maintenance: maintenance && { record: maintenance, stored: ofMaintenance },
    breaches: [
      ...check(record, stored),
      ...(season ? checkSeason(season.record, seasonRows) : []),
      ...(desk ? checkDesk(desk.record, deskRows) : []),
      ...(maintenance ? checkMaintenance(maintenance, ofMaintenance) : []),
    ],
    crashes: rig.nodes.flatMap((node) => node.crashes),
    nodeErrors,
    loggedErrors: nodeErrors
      .filter((error) => !isExpected(error, crowd.battles, injected))
      .map(({ line }) => line),
    pauses: crowd.pauses,
    urls: Object.fromEntries(rig.nodes.map(({ name, url }) => [name, url])),
    driverLagMs: lag.max / 1e6,
  }
}
