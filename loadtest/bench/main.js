import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { Argument, Command, InvalidArgumentError } from 'commander'
import { MAX_IN_FLIGHT } from '../../dist/protocol/limits.js'
import { buildIn } from '../local/build.js'
import { between, runCommand } from '../local/command.js'
import { forgetLasthitVariables, RESULTS_DIR, startStores } from '../local/stores.js'
import { describeMachine, uwsBuild } from './machine.js'
import { planTrials } from './plan.js'
import { renderTables } from './report/tables.js'
import { runRounds } from './rounds.js'
import { installColyseus, SIDES } from './sides.js'
import { DEFAULT_WORKLOADS, WORKLOADS } from './workloads/index.js'

function parseSides(text) {
  const sides = text.split(',')
  if (sides.every((side) => Object.hasOwn(SIDES, side))) return sides
  throw new InvalidArgumentError(`The sides are ${Object.keys(SIDES).join(', ')}.`)
}

/** What an earlier command measured of other workloads, if it did so in the same way. */
async function runsToKeep(path, workloads, options) {
  if (!existsSync(path)) return []
  const earlier = JSON.parse(await readFile(path, 'utf8'))
  if (!isDeepStrictEqual(earlier.options, options)) return []
  return earlier.runs.filter(({ workload }) => !workloads.includes(workload))
}

async function bench(named, { sides, against, rounds, dir: givenDir, ...options }) {
  if (process.platform !== 'linux')
    throw new Error('The benchmark reads CPU time from /proc, so it needs Linux.')
  const workloads = named.length > 0 ? named : Object.keys(DEFAULT_WORKLOADS)
  let plan = planTrials(workloads, { sides, otherBuild: against && buildIn(against) })
  if (!(await uwsBuild())) {
    console.error(
      'Using ws alone. For uWebSockets.js: npm install --no-save --allow-git=all uNetworking/uWebSockets.js#v20.71.0',
    )
    plan = plan.filter(({ side }) => side.transport !== 'uws')
  }
  if (plan.length === 0) throw new Error('None of these sides can run these workloads.')
  if (plan.some(({ contender }) => contender.startsWith('colyseus'))) installColyseus()

  forgetLasthitVariables()
  const dir = resolve(givenDir)
  const path = join(dir, 'bench.json')
  const kept = named.length > 0 ? await runsToKeep(path, workloads, options) : []
  const stores = await startStores(dir)
  try {
    const facts = { date: new Date().toISOString(), machine: await describeMachine(stores), options }
    const runs = []
    for await (const run of runRounds(plan, stores, { ...options, rounds, dir })) {
      runs.push(run)
      await writeFile(path, `${JSON.stringify({ ...facts, runs: [...kept, ...runs] }, null, 2)}\n`)
    }
    console.log(`\n${renderTables({ ...facts, runs })}`)
    console.error(`\nThat took ${(process.uptime() / 60).toFixed(1)} minutes. The results are in ${path}`)
    if (runs.some(({ failure }) => failure)) process.exitCode = 1
  } finally {
    await stores.stop()
  }
}

await runCommand(
  new Command('npm run bench --')
    .description('measure Lasthit beside Colyseus, on this machine')
    .addArgument(
      new Argument('[workloads...]', 'all but the last three, if left out').choices(Object.keys(WORKLOADS)),
    )
    .option('--sides <names>', `comma-separated, of ${Object.keys(SIDES).join(', ')}`, parseSides)
    .option('--against <folder>', "another built checkout, to run beside each of Lasthit's sides")
    .option('--rounds <count>', 'runs of each side', between(1, 100), 3)
    .option('--warm-up <seconds>', 'load before each measurement', between(0, 600), 5)
    .option('--seconds <seconds>', 'length of each measurement', between(0.1, 600), 3)
    .option(
      '--in-flight <count>',
      'unanswered actions of a player who is flat out',
      between(1, MAX_IN_FLIGHT),
      8,
    )
    .option('--scale <factor>', 'multiplies the wars, crowds and history', between(0.001, 10), 1)
    .option('--node-flag <flag>', "for the servers' Node; repeatable", (flag, flags) => [...flags, flag], [])
    .option('--dir <folder>', "for the results, profiles and the stores' data", RESULTS_DIR)
    .action(bench),
)
