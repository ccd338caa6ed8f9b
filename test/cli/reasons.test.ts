import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { folderWith } from '../catalog/support.js'
import { gems } from '../ledger/calls.js'
import { catalogFiles, publish, win } from '../planners/support.js'
import { startFleet } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'

test('a command that gives no reason changes nothing and is logged as refused, but a dry run needs none', async () => {
  const fleet = await startFleet()
  onTestFinished(fleet.stop)
  await publish(fleet, catalogFiles('prize,gem,100'))
  await win(fleet, 'ann')
  await publish(fleet, catalogFiles('prize,gem,1'))
  const gifts = await folderWith({ 'gifts.csv': 'player,item,amount,reason\nann,gem,5,Sorry' })
  const compensate = ['compensate', join(gifts, 'gifts.csv'), '--batch', 'apology']
  const correct = ['correct', '--wrong', '1', '--right', '2']
  const bosses = await folderWith({ 'bosses.csv': 'id,hp\noni,5' })
  const catalog = ['catalog', 'publish', bosses, '--from', '2']
  const runAll = (...commands) => Promise.all(commands.map((args) => runCli(args, fleet.settings)))

  const changes = [catalog, compensate, [...correct, '--apply'], [...compensate, '--reason', ' ']]
  const refusal = { status: 1, stderr: expect.stringMatching(/reason_required.*--reason/) }
  expect(await runAll(...changes)).toMatchObject(changes.map(() => refusal))
  expect(await runAll([...compensate, '--dry-run'], correct)).toMatchObject([{ status: 0 }, { status: 0 }])

  expect((await fleet.api('GET', '/v1/catalog')).body.revision).toBe(2)
  expect(await fleet.inventory('ann')).toEqual(gems(100))
  const { entries } = (await fleet.api('GET', '/v1/staff-log')).body
  expect(entries).toMatchObject(changes.map(() => ({ outcome: 'refused', code: 'reason_required' })))
})
