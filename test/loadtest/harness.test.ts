import { execFile } from 'node:child_process'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { describe, expect, it, onTestFinished } from 'vitest'
import { planTrials } from '../../loadtest/bench/plan.js'
import { renderChart } from '../../loadtest/bench/report/chart.js'
import { renderTables } from '../../loadtest/bench/report/tables.js'
import { judgeTargets } from '../../loadtest/bench/report/targets.js'
import { SIDES } from '../../loadtest/bench/sides.js'
import { Trial } from '../../loadtest/bench/trial.js'
import { bossWorkload } from '../../loadtest/bench/workloads/boss.js'
import { findCapacity } from '../../loadtest/bench/workloads/capacity.js'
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
  it('measures through a relay that delays the stores, and keeps the results of other workloads', async () => {
    const dir = await scratch()
    const path = join(dir, 'bench.json')
    const options = { warmUp: 0, seconds: 0.3, inFlight: 1, scale: 0.01, nodeFlag: [] }
    const earlier = ['wars', 'distant-wars'].map((workload) => ({ round: 1, workload, contender: 'earlier' }))
    await writeFile(path, JSON.stringify({ options, runs: earlier }))

    const brief = '--sides lasthit-ws --warm-up 0 --seconds 0.3 --in-flight 1 --scale 0.01'.split(' ')
    const { stdout } = await run('bench/main.js', ['distant-wars', ...brief, '--dir', dir])

    expect(stdout).toMatch(/Disk flush +\| [\d.]+ ms/)
    const { runs } = JSON.parse(await readFile(path, 'utf8'))
    expect(runs).toMatchObject([earlier[0], { workload: 'distant-wars', contender: 'lasthit-ws' }])
    expect(runs[1].figures.bytesDown).toBeGreaterThan(0)
    // A timer may fire up to a millisecond early.
    expect(runs[1].figures.roundTripMs).toBeGreaterThan(1)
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

    await bossWorkload.run(trial)
    await expect(trial.verify()).rejects.toThrow(/boss lost \d+ HP, but its acks add up to \d+/)
  })
})

describe('the benchmark’s plan', () => {
  const summarise = (plan) => plan.map(({ contender, workloads }) => `${contender}: ${workloads}`)

  it('plays the peak on the server that played the wars, or alone if they are not run', () => {
    const sides = ['lasthit-ws']
    expect(summarise(planTrials(['peak', 'wars'], { sides }))).toEqual(['lasthit-ws: wars,peak'])
    expect(summarise(planTrials(['peak'], { sides }))).toEqual(['lasthit-ws: peak'])
  })

  it('does not ask another build for a tick that it may not know', () => {
    const plan = planTrials(['wars', 'slow-tick'], { sides: ['lasthit-ws'], otherBuild: { serve: [] } })
    expect(summarise(plan)).toEqual([
      'lasthit-ws: wars',
      'lasthit-ws, other build: wars',
      'lasthit-ws: slow-tick',
    ])
  })
})

describe('the search for a node’s capacity', () => {
  const carried = (steps) => ({ players: steps * 500, actionsPerSecond: steps * 1000, ackP99Ticks: 2 })

  it.each([0, 1, 13, 20])('finds that %i steps are the most whose acks are prompt', async (most) => {
    const measure = (steps) => ({ ...carried(steps), ...(steps > most && { ackP99Ticks: 2.1 }) })
    expect((await findCapacity(measure)).players).toBe(most * 500)
  })

  it('does not count a load of which only a part is answered', async () => {
    const measure = (steps) => ({ ...carried(steps), actionsPerSecond: Math.min(steps, 7) * 1000 })
    expect((await findCapacity(measure)).players).toBe(3500)
  })
})

describe('the benchmark’s report', () => {
  const rates = {
    'lasthit-ws': [90, 10, 140, 500],
    'colyseus-ws': [100, 20, 100, null],
    'lasthit-uws': [180],
    'colyseus-uws': [200],
  }
  const runs = Object.entries(rates).flatMap(([contender, values]) =>
    values.map((actionsPerSecond, round) => ({
      ...{ workload: 'boss', contender, round },
      ...(actionsPerSecond ? { figures: { actionsPerSecond } } : { failure: 'it broke' }),
    })),
  )

  it('judges each transport by the median of its ratios to Colyseus on the same one, less failed rounds', () => {
    expect(judgeTargets(runs)).toEqual([
      {
        what: expect.stringContaining('One boss'),
        goal: 'at least 1.4 and 0.85',
        bySide: {
          'lasthit-ws': { values: [0.9, 0.5, 1.4], missed: true },
          'lasthit-uws': { values: [0.9], missed: false },
        },
      },
    ])
  })

  it('prints the targets with a column for each transport', () => {
    const text = renderTables({ machine: {}, options: { scale: 1, nodeFlag: [] }, runs })
    expect(text).toMatch(/\| 0\.9 \(0\.5 to 1\.4\), missed +\| 0\.9 +\| at least 1\.4 and 0\.85/)
    expect(text).toContain('FAILED: colyseus-ws, round 3: it broke')
  })

  it('draws a bar for each side, labelled with its median', () => {
    const texts = [...renderChart({ runs }).matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text)
    expect(texts.slice(1, 5)).toEqual(['lasthit-ws', '115', 'colyseus-ws', '100'])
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

  it('ask for a league’s war that has costs', () => {
    const plan = { PLAYERS: 100, JOIN_SECONDS: 5, PLAY_SECONDS: 20, GRACE_SECONDS: 30 }
    const teams = ['red', 'blue'].map((id) => ({ id, players: k6Battles.membersOf(id, plan) }))
    const { request } = k6Battles.leagueWar('b1', plan)
    expect(draftBattle('b1', battleRequestSchema.parse({ ...request, teams }), guildWar).takesHolds).toBe(
      true,
    )
  })
})
