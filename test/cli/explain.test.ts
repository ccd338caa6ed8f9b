import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { bell, paidInFull } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'

const AWKWARD = 'eve\u001b[2J\u009b\n\u202e'
let fleet: Fleet

beforeAll(async () => {
  fleet = await startFleet({ options: { rules: [bell] } })
})
afterAll(() => fleet.stop())

const run = (...args) => runCli(args, { mysqlUrls: fleet.settings.mysqlUrls })

async function win(player, request = undefined, action = undefined) {
  const battle = await fleet.create(request)
  await fleet.api('POST', `/v1/battles/${battle}/extend`, { byMs: 5, reason: AWKWARD })
  await (await fleet.join(battle, player, { attack: 1000 })).act(1, action)
  await paidInFull(fleet, battle)
  return battle
}

describe.concurrent('the command line', () => {
  test('explains from MySQL alone, and prints users’ text as text', async () => {
    const battle = await win(AWKWARD)
    const [plain, json] = await Promise.all(
      [[], ['--json']].map((more) => run('explain', '--player', AWKWARD, ...more)),
    )
    expect(plain.status).toBe(0)
    expect(plain.stdout).toContain(`Battle "${battle}": paid\n  Paid 100 "gem" (winner) at `)
    expect(plain.stdout).toContain('winner "eve\\u001b[2J\\u009b\\n\\u202e"')
    expect(plain.stdout + json.stdout).toMatch(/^[ -~\n]+$/)
    expect(JSON.parse(json.stdout)).toMatchObject({ player: AWKWARD, battles: [{ battle, verdict: 'paid' }] })
  })

  test('says what it can’t tell without a studio’s rules', async () => {
    await win('ringer', { rules: 'bell' }, 'ring')
    const { stdout } = await run('explain', '--player', 'ringer')
    expect(stdout).toMatch(/: paid\n.*Note: Without bell, version 1/s)
  })

  test('replays a battle, and fails once its log has been changed', async () => {
    const battle = await win('a')
    expect(await run('replay', battle)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/extend by 5 ms.*\nThe log gives the stored outcome/),
    })
    await fleet.tables.replaceText(battle, 'body', '"a"', '"z"')
    expect(await run('replay', battle)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/DIFFERENT: .*disagree with segment .*action 1 of player "z"/),
    })
  })

  test('prints the OpenAPI document that a node serves, with no store', async () => {
    const { stdout } = await runCli(['schema', 'openapi'])
    expect(JSON.parse(stdout)).toEqual((await fleet.api('GET', '/v1/schemas/openapi')).body)
  })
})
