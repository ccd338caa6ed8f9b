import { setTimeout as sleep } from 'node:timers/promises'
import { HOUR_MS, secondsUntil, withRig } from './rig.js'

/** Long enough for the node to be at work on the others. */
const DUE_AFTER_MS = 2000
const WATCH_MS = 10_000

/** `count` battles start at one instant with nobody there, and then another one's time is up. */
export function measureMassStart(stores, count, rules, config) {
  return withRig(stores, async (rig) => {
    const start = Date.now() + 3000 + Math.ceil(count / 2)
    const startsAt = new Date(start).toISOString()
    await rig.createMany('crowd', count, { rules, config: { ...config, durationMs: HOUR_MS }, startsAt })
    await rig.create('due', { rules: 'raid', config: { hp: 1000, durationMs: DUE_AFTER_MS }, startsAt })
    if (Date.now() > start) throw new Error('Creating the battles took until after their start.')
    const dueAt = start + DUE_AFTER_MS
    await sleep(dueAt - Date.now())
    const seconds = await secondsUntil(dueAt, () => rig.count('lasthit_outcomes'))
    await sleep(start + WATCH_MS - Date.now())
    const written = await rig.count('lasthit_segments', `battle_id <> 'due' AND position = 1`)
    return { seconds, writtenPerSecond: (written * 1000) / (Date.now() - start) }
  })
}
