import { resolve } from 'node:path'
import { Command } from 'commander'
import { describeMachine } from '../bench/machine.js'
import { formatNumber } from '../bench/report/statistics.js'
import { table } from '../bench/report/tables.js'
import { between, runCommand } from '../local/command.js'
import { forgetLasthitVariables, RESULTS_DIR, startStores } from '../local/stores.js'
import { measureIdle } from './idle.js'
import { measureMassStart } from './mass-start.js'
import { measureStuckGrant } from './stuck-grant.js'

/** Yields what was measured, the figure, the most that it may be, and a remark. */
async function* measure(stores, { scale, seconds }) {
  const [waiting, starting] = [50_000, 20_000].map((count) => Math.round(count * scale))
  const { statements, empty, full } = await measureIdle(stores, waiting, seconds)
  const both = (count) => `${formatNumber(full[count])} against ${formatNumber(empty[count])}`
  yield [
    'An idle node, statements a second on its busiest shard',
    Math.max(...statements),
    3,
    `by shard: ${statements.map(formatNumber).join(', ')}`,
  ]
  yield [
    `Rows read with ${formatNumber(waiting)} scheduled or idle battles ÷ with none`,
    full.rows / empty.rows,
    2,
    `${both('rows')} a second, and ${both('refused')} index entries refused`,
  ]
  for (const [what, rules, config] of [
    ['bosses with a timer', 'sleeper', {}],
    ['plain raids', 'raid', { hp: 1000 }],
  ]) {
    const { seconds, writtenPerSecond } = await measureMassStart(stores, starting, rules, config)
    const remark = `${formatNumber(writtenPerSecond)} of those wrote to their logs each second`
    yield [`A due battle closes while ${formatNumber(starting)} ${what} start, s`, seconds, 5, remark]
  }
  for (const [cause, what] of [
    ['lock', 'row is locked'],
    ['hook', 'onGrant takes 6 s'],
  ]) {
    const paidAfter = await measureStuckGrant(stores, cause)
    yield [`A bystander's reward while one player's ${what}, s`, paidAfter, 3, 'the last of 99']
  }
}

async function bench({ dir, ...options }) {
  forgetLasthitVariables()
  const stores = await startStores(resolve(dir))
  try {
    const machine = await describeMachine(stores)
    const rows = []
    for await (const [what, figure, most, remark] of measure(stores, options)) {
      console.error(`${what}: ${formatNumber(figure)}`)
      rows.push([what, formatNumber(figure), `at most ${most}`, figure <= most ? 'met' : 'MISSED', remark])
    }
    console.log(`\n${table(['Work', 'Measured', 'Target', 'Result', 'Remark'], rows)}`)
    console.log(`\n${table(['Fact', 'Value'], Object.entries(machine))}`)
  } finally {
    await stores.stop()
  }
}

await runCommand(
  new Command('npm run bench:jobs --')
    .description('measure what the job queue costs when idle, and how long due work waits behind other work')
    .option('--scale <factor>', 'multiplies the numbers of battles', between(0.001, 10), 1)
    .option('--seconds <seconds>', 'length of each idle measurement', between(2, 600), 45)
    .option('--dir <folder>', "for the stores' data", RESULTS_DIR)
    .action(bench),
)
