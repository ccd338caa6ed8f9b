import { writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { Argument, Command, InvalidArgumentError } from 'commander'
import { MAX_IN_FLIGHT } from '../../dist/protocol/limits.js'
import { buildIn } from '../local/build.js'
import { between, runCommand } from '../local/command.js'
import { forgetLasthitVariables, RESULTS_DIR, startStores } from '../local/stores.js'
import { describeMachine, uwsBuild } from './machine.js'
import { renderTables } from './report/tables.js'
import { planTrials, runRounds, withOtherBuild } from './rounds.js'
import { installColyseus, SIDES } from './sides.js'
import { WORKLOADS } from './workloads/index.js'

function parseSides(text) {
  const sides = text.split(',')
  if (sides.every((side) => Object.hasOwn(SIDES, side))) return sides
  throw new InvalidArgumentError(`The sides are ${Object.keys(SIDES).join(', ')}.`)
}

async function bench(workloads, { sides, against, dir: givenDir, ...options }) {
  if (process.platform !== 'linux')
    throw new Error('The benchmark reads CPU time from /proc, so it needs Linux.')
  let plan = planTrials(workloads.length > 0 ? workloads : Object.keys(WORKLOADS), sides)
  if (!(await uwsBuild())) {
    console.error(
      'Using ws alone. For uWebSockets.js: npm install --no-save --allow-git=all uNetworking/uWebSockets.js#v20.71.0',
    )
    const onWs = (side) => side.replace('-uws', '-ws')
    const names = [...new Set(plan.map(({ workload }) => workload))]
    plan = names.flatMap((name) =>
      planTrials([name], [...new Set((sides ?? WORKLOADS[name].sides).map(onWs))]),
    )
  }
  if (plan.length === 0) throw new Error('None of these sides can run these workloads.')
  if (against) plan = withOtherBuild(plan, buildIn(against))
  if (plan.some(({ side }) => side.startsWith('colyseus'))) installColyseus()

  forgetLasthitVariables()
  const dir = resolve(givenDir)
  const path = join(dir, 'bench.json')
  const stores = await startStores(dir)
  try {
    const results = {
      date: new Date().toISOString(),
      machine: await describeMachine(stores),
      options,
      runs: [],
    }
    for await (const run of runRounds(plan, stores, { ...options, dir })) {
      results.runs.push(run)
      await writeFile(path, `${JSON.stringify(results, null, 2)}\n`)
    }
    console.log(`\n${renderTables(results)}`)
    console.error(`\nThe results are in ${path}`)
    if (results.runs.some(({ failure }) => failure)) process.exitCode = 1
  } finally {
    await stores.stop()
  }
}

await runCommand(
  new Command('npm run bench --')
    .description('measure Lasthit beside Colyseus and three baselines, on this machine')
    .addArgument(new Argument('[workloads...]', 'all, if left out').choices(Object.keys(WORKLOADS)))
    .option('--sides <names>', `comma-separated, of ${Object.keys(SIDES).join(', ')}`, parseSides)
    .option('--against <folder>', "another built checkout, to run beside each of Lasthit's sides")
    .option('--rounds <count>', 'runs of each side', between(1, 100), 3)
    .option('--warm-up <seconds>', 'load before each measurement', between(0, 600), 5)
    .option('--seconds <seconds>', 'length of each measurement', between(0.1, 600), 3)
    .option(
      '--in-flight <count>',
      'unanswered actions of a player who is flat out',
      between(1, MAX_IN_FLIGHT),
      1,
    )
    .option('--scale <factor>', 'multiplies the wars, spectators and history', between(0.001, 10), 1)
    .option('--node-flag <flag>', "for the servers' Node; repeatable", (flag, flags) => [...flags, flag], [])
    .option('--dir <folder>', "for the results, profiles and the stores' data", RESULTS_DIR)
    .action(bench),
)
