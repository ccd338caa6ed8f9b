import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { runCommand } from '../local/command.js'
import { RESULTS_DIR } from '../local/stores.js'
import { renderChart } from './report/chart.js'
import { renderTables } from './report/tables.js'

const CHART = fileURLToPath(new URL('../../docs/performance.svg', import.meta.url))

await runCommand(
  new Command('npm run bench:report --')
    .description("print a benchmark's results as Markdown, and draw their chart")
    .argument('[results]', 'the JSON that the benchmark wrote', join(RESULTS_DIR, 'bench.json'))
    .option('--chart <file>', 'where to write the SVG', CHART)
    .action(async (path, { chart }) => {
      const results = JSON.parse(await readFile(path, 'utf8'))
      console.log(renderTables(results))
      await writeFile(chart, renderChart(results))
      console.error(`\nThe chart is in ${chart}`)
    }),
)
