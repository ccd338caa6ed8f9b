import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { describe, expect, it, onTestFinished } from 'vitest'
import { renderChart } from '../../loadtest/bench/report/chart.js'
import { judgeTargets } from '../../loadtest/bench/report/targets.js'
import { SIDES } from '../../loadtest/bench/sides.js'
import { Trial } from '../../loadtest/bench/trial.js'
import { bossWorkload } from '../../loadtest/bench/workloads/boss.js'
import * as k6Battles from '../../loadtest/k6/lib/battles.js'
import { battleRequestSchema, draftBattle } from '../../src/engine/definition.js'
import { guildWar, raid } from '../../src/rules/index.js'
import { freshStores, scratchFolder } from '../support/stores.js'

function run(script, args, env = process.env) {
  const path = fileURLToPath(new URL(`../../loadtest/${script}`, import.meta.url))
  return promisify(execFile)(process.execPath, [path, ...args], { env })
}

async function scratch() {
  const { dir, remove } = await scratchFolder()
  onTestFinished(remove)
  return dir
}

describe.runIf(process.platform === 'linux')('the benchmark', () => {
  it('measures Lasthit beside a baseline, and prints their ratio beside its target', async () => {
    const dir = await scratch()
    const brief = '--sides lasthit-ws,mutex --rounds 1 --warm-up 0 --seconds 0.3'.split(' ')
    const { stdout } = await run('bench/main.js', ['boss', ...brief, '--dir', dir])

    expect(stdout).toMatch(/lasthit-ws ÷ mutex +\| [\d.,]+ +\| at least 40/)
    expect(stdout).toMatch(/Disk flush +\| [\d.]+ ms/)
    const { runs } = JSON.parse(await readFile(join(dir, 'bench.json'), 'utf8'))
    expect(runs.map(({ contender }) => contender)).toEqual(['lasthit-ws', 'mutex'])
    for (const { figures } of runs) expect(figures.bytesDown).toBeGreaterThan(0)
  })

  it('fails a side whose acks claim more damage than the boss took', async () => {
    const dir = await scratch()
    const settings = { ...(await freshStores()), tokenSecret: 's'.repeat(32), apiKey: 'k'.repeat(16) }
    const options = { dir, nodeFlag: [], warmUp: 0, seconds: 0.1, inFlight: 1 }
    const trial = new Trial(SIDES['bare-ws'], { dir, settings }, options)
    onTestFinished(() => trial.close())
    const { onAck } = trial.load
    trial.load.onAck = (client, latencyMs) => {
      client.damage++
      onAck.call(trial.load, client, latencyMs)
    }

    await expect(bossWorkload.run(trial)).rejects.toThrow(/boss lost \d+ HP, but its acks add up to \d+/)
  })
})

describe('the benchmark’s report', () => {
  const rates = { 'lasthit-ws': [90, 10, 70, 500], 'colyseus-ws': [100, 20, 100, null] }
  const runs = Object.entries(rates).flatMap(([contender, values]) =>
    values.map((actionsPerSecond, round) => ({
      ...{ workload: 'boss', contender, round },
      ...(actionsPerSecond ? { figures: { actionsPerSecond } } : { failure: 'it broke' }),
    })),
  )

  it('judges the median of each round’s ratio, leaving out a round in which a side failed', () => {
    expect(judgeTargets(runs, 'boss')).toEqual([
      {
        what: expect.stringContaining('colyseus'),
        goal: 'at least 0.8',
        values: [0.9, 0.5, 0.7],
        met: false,
      },
    ])
  })

  it('draws a bar for each side, labelled with its median', () => {
    const texts = [...renderChart({ runs }).matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text)
    expect(texts.slice(1)).toEqual(['colyseus-ws', '100', 'lasthit-ws', '80'])
  })
})

describe('the k6 scenarios', () => {
  it('say how to get k6 when it is missing', async () => {
    await expect(run('k6/run.js', ['wars'], { PATH: await scratch() })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/k6 is not installed.*install-k6/s),
    })
  })

  it.each([
    ['raid', k6Battles.raid, raid],
    ['war', k6Battles.war, guildWar],
  ])('ask for a %s that the rules accept', (_, battleOf, rules) => {
    const plan = { PLAYERS: 100, RATE: 2, JOIN_SECONDS: 5, PLAY_SECONDS: 20, GRACE_SECONDS: 30 }
    const { id, request } = battleOf('b1', plan)
    expect(draftBattle(id, battleRequestSchema.parse(request), rules).rules).toBe(request.rules)
  })
})
