import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { describeFault } from '../../src/features/spreadsheets/fault.js'
import { uploadTurns } from '../../src/features/spreadsheets/uploads.js'
import { workbook } from '../spreadsheets/support.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { catalogFiles, publish, uploadOf } from './support.js'

let fleet: Fleet
const refused = new Set()

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (refused.has(player)) throw new Error('not now')
  }
  fleet = await startFleet({ options: { onGrant } })
})
afterAll(async () => {
  const breaches = await fleet.breaches()
  await fleet.stop()
  expect(breaches).toEqual([])
})

const post = (path, body) => fleet.api('POST', `/v1/${path}`, body)
const codeOf = ({ status, body }) => `${status} ${body.error?.code}`
const gifts = (...rows) => uploadOf('gifts.csv', ['player,item,amount,reason', ...rows].join('\n'))
const paid = async (batch) =>
  (await fleet.ledgerOf(batch)).map(({ player, item, amount }) => `${player},${item},${amount}`).sort()

async function untilOver(batch, digest) {
  const read = async () => (await fleet.api('GET', `/v1/compensations/${batch}/runs/${digest}`)).body
  await vi.waitUntil(async () => (await read()).status !== 'paying', { timeout: 60_000 })
  return read()
}

describe('an uploaded catalog', () => {
  test('shows what would change, and is published once under a double click', async () => {
    const from = await publish(fleet, catalogFiles('prize,gem,100'))
    const files = catalogFiles('prize,gem,"100,000"', 200)
    const { body: preview } = await post('catalog/preview', { files })
    const fields = [
      { path: 'hp', before: '100', after: '200' },
      { path: 'rewards.winner.0.amount', before: '100', after: '100000' },
    ]
    expect(preview).toMatchObject({ from, faults: [], changes: [{ boss: 'oni', change: 'changed', fields }] })

    const clicks = await Promise.all(
      [1, 2].map(() => post('catalog/revisions', { files, from, digest: preview.digest })),
    )
    expect(clicks.map(({ status }) => status).sort()).toEqual([200, 201])
    expect(clicks.map(({ body }) => body.revision)).toEqual([from + 1, from + 1])
  })

  test('is not published if it has faults, is not what was previewed, or someone came between', async () => {
    const files = catalogFiles('prize,gem,1')
    const { from, digest } = (await post('catalog/preview', { files })).body
    const attempt = async (files) => codeOf(await post('catalog/revisions', { files, from, digest }))
    expect(await attempt(catalogFiles('prize,#N/A,1'))).toBe('400 bad_catalog')
    expect(await attempt(catalogFiles('prize,gem,2'))).toBe('409 not_previewed')
    const theirs = await publish(fleet, catalogFiles('prize,gem,3'))
    expect(await attempt(files)).toBe('409 catalog_conflict')
    expect((await fleet.api('GET', '/v1/catalog')).body.revision).toBe(theirs)
  })

  test('may be a workbook under a row of labels, and comes back with no cell that would run', async () => {
    const rows = [
      ['ID', '名前', 'HP'],
      ['id', 'name', 'hp'],
      ['kappa', '=1+1', 5],
    ]
    const revision = await publish(fleet, [uploadOf('bosses.xlsx', workbook({ rows }))])
    const { files } = (await fleet.api('GET', `/v1/catalog/revisions/${revision}`)).body
    expect(files).toEqual([{ name: 'bosses.csv', text: expect.stringContaining("kappa,'=1+1,5") }])
  })
})

describe('an uploaded compensation', () => {
  test('has every fault by row, and pays nobody', async () => {
    const file = gifts('ok,gem,1', 'ann,#N/A,300', '#REF!,gem,300', '合計,gem,600', 'ann,gem,1,000,')
    const { body } = await post('compensations/faulty/preview', { file })
    expect(body.faults.map(({ row }) => row)).toEqual([3, 4, 5, 6])
    expect(body).toMatchObject({ faultCount: 4, digest: null })
    expect(codeOf(await post('compensations/faulty/runs', { file, digest: '0'.repeat(16) }))).toBe(
      '400 bad_file',
    )
    expect(await paid('faulty')).toEqual([])
  })

  test('is paid as it was previewed, once under a double click and a late retry', async () => {
    const file = uploadOf(
      'gifts.tsv',
      Buffer.from('player\titem\tamount\nsj\t\x97\xb3\t2\nbo\t\x97\xb3\t3', 'latin1'),
    )
    const preview = async (more) => (await post('compensations/sorry/preview', { file, ...more })).body
    expect((await preview({})).faults[0].message).toContain('shift_jis')
    expect((await preview({ encoding: 'klingon' })).error.code).toBe('bad_request')
    const { digest, toPay, strangers } = await preview({ encoding: 'shift_jis' })
    expect(toPay).toEqual([{ item: '竜', amount: '5', players: 2 }])
    expect(strangers).toEqual({ count: 2, sample: ['bo', 'sj'] })

    const request = { file, encoding: 'shift_jis', digest }
    expect(codeOf(await post('compensations/other/runs', request))).toBe('409 not_previewed')
    expect(codeOf(await post('compensations/sorry/runs', { ...request, encoding: 'gbk' }))).toBe(
      '409 not_previewed',
    )
    const clicks = await Promise.all([1, 2].map(() => post('compensations/sorry/runs', request)))
    expect(clicks.map(({ status }) => status).sort()).toEqual([200, 202])
    expect(await untilOver('sorry', digest)).toMatchObject({ status: 'paid', players: 2, playersDone: 2 })
    expect(await post('compensations/sorry/runs', request)).toMatchObject({
      status: 200,
      body: { status: 'paid' },
    })
    expect(await paid('sorry')).toEqual(['bo,竜,3', 'sj,竜,2'])
  })

  test('names whom onGrant refused, and pays only them when it is sent again', async () => {
    const [batch, file] = [uniqueId(), gifts('first,gem,1', 'stuck,gem,2')]
    const { digest } = (await post(`compensations/${batch}/preview`, { file })).body
    refused.add('stuck')
    await post(`compensations/${batch}/runs`, { file, digest })
    expect(await untilOver(batch, digest)).toMatchObject({ status: 'incomplete', faults: [{ row: 3 }] })
    refused.clear()
    expect((await post(`compensations/${batch}/runs`, { file, digest })).status).toBe(202)
    expect(await untilOver(batch, digest)).toMatchObject({ status: 'paid', faults: [] })
    expect(await paid(batch)).toEqual(['first,gem,1', 'stuck,gem,2'])
  })

  test('pays again what a shard has lost of it, and no more', async () => {
    const [batch, file] = [uniqueId(), gifts('kept,gem,1', 'lost,gem,2')]
    const { digest } = (await post(`compensations/${batch}/preview`, { file })).body
    await post(`compensations/${batch}/runs`, { file, digest })
    await untilOver(batch, digest)
    for (const table of ['ledger', 'balances', 'players'])
      await fleet.tables.damage(`DELETE FROM lasthit_${table} WHERE player_id = 'lost'`)
    expect((await post(`compensations/${batch}/runs`, { file, digest })).status).toBe(202)
    expect(await untilOver(batch, digest)).toMatchObject({ status: 'paid' })
    expect(await paid(batch)).toEqual(['kept,gem,1', 'lost,gem,2'])
  })

  test('is refused past the limits of size', async () => {
    const preview = (file) => post('compensations/large/preview', { file })
    const faultsOf = async (file) => (await preview(file)).body.faults.map(describeFault)
    expect(codeOf(await preview(gifts('x'.repeat(800_000))))).toBe('413 too_large')
    expect(await faultsOf(gifts(','.repeat(20_000)))).toEqual(['row 2: has over 16384 cells'])
    const rows = Array.from({ length: 150 }, (_, n) => [`${n}`.padEnd(30_000, 'x')])
    expect(await faultsOf(uploadOf('gifts.xlsx', workbook({ rows })))).toEqual([
      expect.stringContaining('unpacks to more than 4 MiB'),
    ])
  })
})

test('uploads take turns, and those past the queue are refused', async () => {
  const inTurn = uploadTurns()
  const order = []
  const work = async () => {
    order.push('in')
    await new Promise(setImmediate)
    order.push('out')
  }
  const results = await Promise.allSettled(Array.from({ length: 6 }, () => inTurn(work)))
  expect(results.map((result) => result.reason?.code)).toEqual([...Array(5), 'rate_limited'])
  expect(order).toEqual(Array(5).fill(['in', 'out']).flat())
})
