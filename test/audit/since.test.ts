import { expect, onTestFinished, test } from 'vitest'
import { audit } from '../../src/index.js'
import { playRaid } from '../ledger/calls.js'
import { paidInFull } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'

test('an audit since a time leaves out the battles that were over by then and are paid, and no others', async () => {
  const fleet = await startFleet()
  onTestFinished(fleet.stop)
  const [old, recent] = [
    await playRaid(fleet, undefined, { ann: 5 }),
    await playRaid(fleet, undefined, { bob: 5 }),
  ]
  await fleet.create()
  for (const id of [old, recent]) await paidInFull(fleet, id)
  await fleet.tables.damage(
    'UPDATE lasthit_outcomes SET closed_at = closed_at - 7200000 WHERE battle_id = ?',
    [old],
  )
  const since = new Date(Date.now() - 60 * 60 * 1000)
  expect(await audit(fleet.settings, { since })).toMatchObject({ battles: 2, outcomes: 1, breaches: [] })
  const owe = `INSERT INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at) VALUES (?, 'pay', '', '', ?, ?)`
  await fleet.sql(fleet.shardOf(old), owe, [old, Date.now(), Date.now() + 3_600_000])
  expect(await audit(fleet.settings, { since })).toMatchObject({ battles: 3, outcomes: 2 })
  await fleet.tables.damage(`DELETE FROM lasthit_jobs WHERE kind = 'pay'`)

  await fleet.tables.damage('DELETE FROM lasthit_segments WHERE battle_id IN (?)', [[old, recent]])
  const { status, stdout } = await runCli(['audit', '--since', '1h'], fleet.settings)
  expect([status, stdout.includes(recent), stdout.includes(old)]).toEqual([1, true, false])
  expect(stdout).toMatch(/battles left out.*: 1\n/)
  expect((await fleet.breaches()).join()).toContain(old)
  expect((await runCli(['audit', '--since', '2027-01-15 21:00'])).stderr).toMatch(/--since.*such as/)
})
