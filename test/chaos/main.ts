import { randomInt } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { Command, InvalidArgumentError, Option } from 'commander'
import { tryBarrier } from './barrier.js'
import { MAX_PAUSE_MS, measurePauses } from './pauses.js'
import { describeRun, passed } from './report.js'
import { runChaos } from './run.js'
import { SAFEGUARDS, showTeeth } from './teeth.js'

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

// Exiting removes the scratch folders, and no server or node outlives this process.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130))

const program = new Command('npm run chaos --')

program
  .command('run', { isDefault: true })
  .description('play battles under faults, and check the guarantees')
  .option('--seed <n>', 'decides the battles and the faults (default: random)', wholeNumber)
  .option('--battles <n>', 'the least number of battles', wholeNumber, 100)
  .option('--faults <n>', 'the number of faults', wholeNumber, 40)
  .option('--only <faults>', 'these kinds alone, such as flush-redis,kill-at@commit', (text) =>
    text.split(','),
  )
  .option('--save <file>', 'write all that was said and stored there, as JSON')
  .action(async ({ seed = randomInt(1e9), battles, faults, only, save }) => {
    console.log(`Seed ${seed}. Starting the stores and the nodes.`)
    const result = await runChaos({
      seed,
      battles,
      faults,
      rounds: only && [only],
      season: !only,
      desk: !only,
      say: console.log,
    })
    console.log(`\n${describeRun(result)}`)
    if (save) writeFileSync(save, JSON.stringify(result))
    process.exitCode = passed(result) ? 0 : 1
  })

program
  .command('teeth')
  .description('take each safeguard out in turn, and show that the checker then fails')
  .option('--seed <n>', 'as for a run', wholeNumber)
  .addOption(new Option('--only <safeguards...>', 'these alone').choices(Object.keys(SAFEGUARDS)))
  .action(async ({ seed = randomInt(1e9), only = Object.keys(SAFEGUARDS) }) => {
    console.log(`Seed ${seed}`)
    process.exitCode = (await showTeeth(only, seed, console.log)) ? 0 : 1
  })

program
  .command('barrier')
  .description('kill a database under readers, with and without the read barrier')
  .option('--kills <n>', 'how often, for each of the two', wholeNumber, 50)
  .action(async ({ kills }) => {
    const counts = await tryBarrier(kills, console.log)
    for (const [name, { read, acknowledged }] of Object.entries(counts)) {
      console.log(
        `${name} the barrier, ${read} of ${kills} kills lost a segment that had been read, and ${acknowledged} one whose commit had been acknowledged`,
      )
    }
    if (counts.without.read === 0)
      console.log('No kill caught the build without it, so this run shows nothing.')
    const lostWith = counts.with.read + counts.with.acknowledged + counts.without.acknowledged
    process.exitCode = lostWith === 0 && counts.without.read > 0 ? 0 : 1
  })

program
  .command('pauses')
  .description(`freeze and kill nodes under a light load; exits 1 if others wait over ${MAX_PAUSE_MS} ms`)
  .option('--binary <file>', "another build's dist/cli/main.js", (file) => resolve(file))
  .action(async ({ binary }) => {
    process.exitCode = (await measurePauses(console.log, binary)) ? 0 : 1
  })

await program.parseAsync()
