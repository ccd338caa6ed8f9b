import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { compensateCommand } from '../../src/cli/compensate.js'
import { callsOn, gems } from '../ledger/calls.js'
import { workbook } from '../spreadsheets/support.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { BINARY, environmentOf, runCli } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'
import { scratchFolder } from '../support/stores.js'

const REASON = ['--reason', 'an outage']

let fleet: Fleet
let folder: Awaited<ReturnType<typeof scratchFolder>>

async function save(text, extension = 'csv') {
  const file = join(folder.dir, `${uniqueId()}.${extension}`)
  await writeFile(file, text)
  return file
}
const sheet = (rows) => save(['player,item,amount', ...rows].join('\n'))
const runBinary = (file, batch, ...more) =>
  runCli(['compensate', file, '--batch', batch, ...REASON, ...more], fleet.settings)

/** In this process, which is quicker. */
async function run(file, batch, ...more) {
  const printed = { stdout: '', stderr: '' }
  vi.spyOn(console, 'log').mockImplementation((line) => (printed.stdout += `${line}\n`))
  vi.spyOn(console, 'error').mockImplementation((line) => (printed.stderr += `${line}\n`))
  vi.stubEnv('LASTHIT_MYSQL_URLS', fleet.settings.mysqlUrls.join())
  const failure = await compensateCommand()
    .parseAsync([file, '--batch', batch, ...REASON, ...more], { from: 'user' })
    .then(() => null, String)
  vi.restoreAllMocks()
  return { failure, ...printed }
}
const paid = async (batch) =>
  (await fleet.ledgerOf(batch)).map(({ player, item, amount }) => `${player},${item},${amount}`).sort()

beforeAll(async () => {
  fleet = await startFleet()
  folder = await scratchFolder()
})
afterAll(async () => {
  const breaches = await fleet.breaches()
  await Promise.all([fleet.stop(), folder.remove()])
  expect(breaches).toEqual([])
})

test('a dry run says what a spreadsheet would pay, and the real run pays it', async () => {
  await callsOn(fleet).grant('007', 1)
  const file = await save(
    '\uFEFFOutage gifts\r\nPlayer;Item;Amount;Reason;Note\r\n007;gem;1.500;お詫び;vip\r\n\r\nbo;gem;20;;\r\n',
  )
  const dry = await run(file, 'sheet', '--dry-run')
  expect(dry).toMatchObject({ failure: null, stderr: '' })
  expect(dry.stdout).toMatch(
    /columns: Note\n.*\nTo pay: 1520 gem in all, to 2 of them\n.*1 of the players, such as bo\n/,
  )
  expect(await paid('sheet')).toEqual([])
  expect((await run(file, 'sheet', '--reason', 'outage', '--by', 'olga')).stdout).toContain(
    '2 of 2 players\nRows paid: 2.',
  )
  expect(await fleet.inventory('007')).toEqual(gems(1501))
  const reasonOf = async (player) => (await callsOn(fleet).ledger(player)).entries[0].reason
  expect([await reasonOf('007'), await reasonOf('bo')]).toEqual(['お詫び', 'outage'])
  expect((await fleet.api('GET', '/v1/staff-log?text=sheet')).body.entries).toMatchObject([
    {
      actor: 'olga',
      role: null,
      action: 'lasthit compensate',
      path: 'sheet',
      reason: 'outage',
      outcome: 'done',
    },
  ])
})

test('a workbook is paid, and so is Shift_JIS once its encoding is named', async () => {
  const book = await save(
    workbook({
      gifts: [
        ['player', 'item', 'amount'],
        ['xl', '竜', 1500],
      ],
    }),
    'xlsx',
  )
  const text = await save(Buffer.from('player\titem\tamount\nsj\t\x97\xb3\t2', 'latin1'), 'tsv')
  expect((await run(text, 'formats')).stderr).toContain('--encoding shift_jis')
  await run(text, 'formats', '--encoding', 'shift_jis')
  await run(book, 'formats')
  expect(await paid('formats')).toEqual(['sj,竜,2', 'xl,竜,1500'])
})

test('every fault of a file is reported at once, and nobody is paid', async () => {
  await callsOn(fleet).grant('rich', Number.MAX_SAFE_INTEGER)
  const rows = [
    'a,gem,1',
    ',gem,1',
    'b,gem,-1',
    'c,,1.5',
    '1.23E+17,gem,1',
    'a,gem,2',
    'd,gem,1,000',
    'rich,gem,1',
  ]
  const { failure, stderr } = await run(await sheet(rows), 'faulty')
  expect(failure).toContain('Faults: 8. Nothing was paid.')
  expect(stderr.match(/row \d+(, column \w+)?:/g)).toEqual([
    'row 3, column player:',
    'row 4, column amount:',
    'row 5, column item:',
    'row 5, column amount:',
    'row 6, column player:',
    'row 7:',
    'row 8, column D:',
    'row 9:',
  ])
  expect(await paid('faulty')).toEqual([])
})

test('a file that was re-sorted or extended pays only its new rows, and a corrected row waits for a reversal', async () => {
  await run(await sheet(['e,gem,1', 'f,gme,2', 'g,gem,3']), 'edited')
  await callsOn(fleet).reverse('g', 1)
  const extended = ['h,gem,4', 'g,gem,3', 'f,gme,2', 'e,gold,9', 'e,gem,1']
  expect((await run(await sheet(extended), 'edited')).stdout).toContain('Rows paid: 2.')
  expect(await paid('edited')).toEqual(extended.toSorted())

  const corrected = await sheet(['f,gem,2', 'h,gem,40'])
  const refused = await run(corrected, 'edited')
  expect(refused.stderr).toMatch(/row 2: this batch gave f 2 gme.*entry 1\n.*row 3: this batch gave h 4 gem/)
  await Promise.all(['f', 'h'].map((player) => callsOn(fleet).reverse(player, 1)))
  expect((await run(corrected, 'edited')).failure).toBeNull()
  expect(await Promise.all(['f', 'g', 'h'].map((player) => fleet.inventory(player)))).toEqual([
    gems(2),
    [],
    gems(40),
  ])
})

test('a file’s text is printed as text', async () => {
  const row = 'eve\u001b[2Jx,gem\u202ex,1'
  const previewed = await run(await save(`player,item,amount,${row}\nann,gem,1`), 'awkward', '--dry-run')
  const refused = await run(await sheet([row]), 'awkward')
  for (const printed of [previewed.stdout, refused.stderr]) {
    expect(printed).toContain('eve\\u001b[2J')
    expect(printed).toMatch(/^[ -~\n]+$/)
  }
})

test('a player whom onGrant refuses holds up nobody else', async () => {
  const config = await save(
    "export default { onGrant({ player }) { if (player === 'j') throw new Error('banned') } }",
    'mjs',
  )
  const rows = [...'ijklmn'].map((player) => `${player},gem,1`)
  const { status, stderr } = await runBinary(await sheet(rows), 'hooked', '--config', config)
  expect([status, stderr]).toEqual([1, expect.stringContaining('row 3: onGrant failed: banned')])
  expect(await paid('hooked')).toEqual(rows.toSpliced(1, 1))
})

test('a batch that is killed halfway and run twice more gives one gift each', async () => {
  const rows = Array.from({ length: 600 }, (_, n) => `player-${n},gem,100`)
  const file = await sheet(rows)
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(second)
  const held = proxy.hold(/COMMIT$/)
  const env = environmentOf({ mysqlUrls: [first, proxy.url] })
  const child = spawn(process.execPath, [BINARY, 'compensate', file, '--batch', 'apology', ...REASON], {
    env,
  })
  const exited = once(child, 'exit')
  const commit = await held
  await expect.poll(() => paid('apology')).not.toEqual([])
  child.kill('SIGKILL')
  await exited
  expect((await paid('apology')).length).toBeLessThan(rows.length)
  commit.release()
  const runs = await Promise.all([
    runBinary(file, 'apology'),
    runBinary(await sheet(rows.toReversed()), 'apology'),
  ])
  expect(runs.map(({ status }) => status)).toEqual([0, 0])
  expect(await paid('apology')).toEqual(rows.toSorted())
  await proxy.stop()
})
