import { afterAll, beforeAll, describe, test } from 'vitest'
import { until } from '../support/desk.js'
import { ATTACK, type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2 })
})
afterAll(() => fleet.stop())

const REPLACED = { code: 'replaced', closeCode: 4409 }

const hpOf = async (id) => (await fleet.battle(id)).state.hp

/** Joins, and sends these actions without waiting for `joined`. */
async function barge(id, how, seqs) {
  const socket = await fleet.knock(id, 'ann', how)
  for (const seq of seqs) socket.send({ type: 'act', seq, action: ATTACK })
  return socket
}

describe.concurrent('a player with two devices', () => {
  test('keeps the tablet when the phone reconnects by itself', async ({ expect, onTestFinished }) => {
    const id = await fleet.create()
    const radio = await startProxy(fleet.urlOf(0))
    onTestFinished(radio.stop)
    const phone = await fleet.player(id, 'ann', { node: radio })
    await phone.act(ATTACK)
    radio.refuse()
    await until(() => phone.status === 'reconnecting')
    const unsent = phone.act(ATTACK).catch((error) => error)
    const tablet = await fleet.player(id, 'ann', { node: 1 })
    await tablet.act(ATTACK)

    await radio.resume()
    expect(await unsent).toMatchObject({ code: 'replaced' })
    expect(phone.status).toBe('closed')
    expect(await tablet.act(ATTACK)).toMatchObject({ seq: 3, result: { damage: 100 } })
    expect(await hpOf(id)).toBe(700)
  })

  test('is told `replaced` on each earlier device, and none of the answers of the last', async ({
    expect,
  }) => {
    const id = await fleet.create()
    for (const session of ['phone', 'laptop']) await fleet.join(id, 'ann', { session, attempt: 1 })
    const tablet = await fleet.join(id, 'ann', { session: 'tablet', attempt: 1, node: 1 })
    await tablet.act(1)
    for (const attempt of [2, 3]) {
      for (const session of ['phone', 'laptop']) {
        const back = await barge(id, { session, attempt }, [1])
        expect(await back.refusal()).toEqual(REPLACED)
        expect(back.all('ack')).toEqual([])
      }
    }
    expect((await tablet.act(2)).result.damage).toBe(100)
    expect(await hpOf(id)).toBe(800)
  })

  test('can go back to the first one by starting afresh there', async ({ expect }) => {
    const id = await fleet.create()
    await (await fleet.player(id, 'ann')).act(ATTACK)
    const tablet = await fleet.join(id, 'ann', { session: 'tablet', node: 1 })
    await tablet.act(2)
    expect(await (await fleet.player(id, 'ann')).act(ATTACK)).toMatchObject({ seq: 3, result: {} })
    expect(await tablet.refusal()).toEqual(REPLACED)
  })

  test.for([
    ['phone', 'tablet'],
    ['phone', undefined],
    [undefined, 'tablet'],
  ])('is dropped for repeating the seq of session %s in session %s', async ([first, second], { expect }) => {
    const id = await fleet.create()
    const phone = await fleet.join(id, 'ann', { session: first })
    for (const seq of [1, 2]) await phone.act(seq)
    // Resuming the second session gives it no right to the answers of the first.
    for (const attempt of [1, 2]) {
      const tablet = await barge(id, { session: second, attempt, node: 1 }, [1, 2])
      expect(await tablet.refusal()).toEqual({ code: 'bad_seq', closeCode: 4400 })
      expect(tablet.all('ack')).toEqual([])
    }
    expect(await hpOf(id)).toBe(800)
  })

  test('gets an answer again on a join that names no session, if the first named none', async ({
    expect,
  }) => {
    const id = await fleet.create()
    const ack = await (await fleet.join(id, 'ann')).act(1)
    expect(await (await fleet.join(id, 'ann', { node: 1 })).act(1)).toEqual(ack)
    expect(await hpOf(id)).toBe(900)
  })

  test('hears of the kill only on the device that made it, after the end too', async ({ expect }) => {
    const id = await fleet.create(flatRaid({ hp: 200 }))
    await (await fleet.join(id, 'ann', { session: 'phone' })).act(1)
    const tablet = await fleet.join(id, 'ann', { session: 'tablet' })
    const kill = await tablet.act(2)
    await tablet.next('ended')

    for (const session of ['phone', 'laptop', undefined]) {
      const other = await fleet.join(id, 'ann', { session, attempt: 1, node: 1 })
      expect((await other.act(2)).error?.code).toBe('battle_over')
      expect((await other.next('ended')).outcome.winner).toBe('ann')
    }
    const back = await fleet.join(id, 'ann', { session: 'tablet', attempt: 1, node: 1 })
    expect(await back.act(2)).toEqual(kill)
    expect((await back.act(1)).error?.code).toBe('battle_over')
  })
})
