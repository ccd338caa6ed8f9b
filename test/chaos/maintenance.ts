import { setTimeout as sleep } from 'node:timers/promises'
import { createBackend } from './backend.js'
import type { MaintenanceRecord } from './checker/maintenance.js'
import { createFighter } from './fight.js'
import type { Rig } from './rig.js'
import { holdFirst, killAndRestart } from './steps.js'

const HP = 100
const REWARDS = { winner: [{ item: 'gem', amount: 1 }] }
const RAID = { rules: 'raid', config: { hp: HP, variance: 0, durationMs: 600_000, rewards: REWARDS } }
const ORDER = /insert into .lasthit_segments.*maintenance/
const CALL_MS = 30_000
const WHOLE_MS = 180_000

/** It pauses every battle, so it comes when the others are over, and has raids of its own. */
export async function playMaintenance(rig: Rig, over: AbortSignal) {
  const signal = AbortSignal.any([over, AbortSignal.timeout(WHOLE_MS)])
  const [call, fight] = [createBackend(rig, signal, CALL_MS), createFighter(rig, signal)]
  const record: MaintenanceRecord = { raids: [], killedDuring: [], readings: [] }
  const read = async (path: string) => (await call('GET', path)).body

  async function createRaids(count: number) {
    for (let made = 0; made < count; made++) {
      const id = `maintenance-${record.raids.length}`
      record.raids.push(id)
      await call('PUT', `/v1/battles/${id}`, RAID)
    }
  }

  /** The node dies as it gives its first battle the order, and the request is sent again. */
  async function order(kind: string) {
    const killing = holdFirst(rig.nodes, ['mysql', ORDER], AbortSignal.timeout(CALL_MS)).then(
      async (caught) => {
        if (!caught) return
        await killAndRestart(caught, true)
        record.killedDuring.push(kind)
      },
    )
    for (; ; await sleep(500)) {
      const { body } = await call('POST', `/v1/maintenance/${kind}`, { reason: 'an upgrade' })
      // Another battle that is still parked is the checker's to report.
      const missed = body.failed.filter(({ battle }) => record.raids.includes(battle))
      if (missed.length + body.unavailableShards.length === 0) break
    }
    await killing
  }

  const readRaids = async () =>
    record.readings.push(await Promise.all(record.raids.map((id) => read(`/v1/battles/${id}`))))

  await createRaids(4)
  await Promise.all([order('pause'), createRaids(4)])
  await rig.redis.flush()
  await rig.mysqlServers[0].kill()
  await rig.mysqlServers[0].restart()
  await createRaids(4)

  await readRaids()
  const fights = record.raids.map((id) => fight(id, `${id}-player`, HP, 1))
  await sleep(1500)
  await readRaids()

  await order('resume')
  await Promise.all(fights)
  for (const id of record.raids)
    while ((await read(`/v1/players/${id}-player/inventory`)).items.length === 0) await sleep(250)
  return record
}

export function describeMaintenance(record?: MaintenanceRecord) {
  if (!record) return 'No maintenance'
  return `A maintenance over ${record.raids.length} raids, with a kill during: ${record.killedDuring.join(', ')}`
}
