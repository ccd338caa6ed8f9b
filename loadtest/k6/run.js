import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, Command, Option } from 'commander'
import { printAudit } from '../../dist/cli/audit.js'
import { runCommand } from '../local/command.js'
import { LASTHIT_SERVE, startServer, variablesOf } from '../local/server.js'
import { forgetLasthitVariables, RESULTS_DIR, startStores } from '../local/stores.js'

const SCENARIOS_DIR = fileURLToPath(new URL('scenarios', import.meta.url))
/** k6 is to reach the server under test and nothing else. */
const OFFLINE = { K6_NO_USAGE_REPORT: 'true', K6_AUTO_EXTENSION_RESOLUTION: 'false' }
const HOW_TO_GET_K6 = `Get k6 1.6 or later, and put it on PATH:

  macOS      brew install k6
  elsewhere  https://grafana.com/docs/k6/latest/set-up/install-k6/

\`npm run bench\` needs no k6.`

function checkK6() {
  const { error, stdout } = spawnSync('k6', ['version'], {
    encoding: 'utf8',
    env: { ...process.env, ...OFFLINE },
  })
  if (error) throw new Error(`k6 is not installed. ${HOW_TO_GET_K6}`)
  const [version, major, minor] = /v(\d+)\.(\d+)/.exec(stdout) ?? []
  if (Number(major) * 1000 + Number(minor) < 1006)
    throw new Error(`k6 ${version} is too old. ${HOW_TO_GET_K6}`)
}

/** Resolves with k6's exit status, which is 99 if a threshold failed. */
async function runK6(scenario, args, variables) {
  const env = { ...process.env, ...OFFLINE, ...variables }
  const k6 = spawn('k6', ['run', ...args, join(SCENARIOS_DIR, `${scenario}.js`)], { env, stdio: 'inherit' })
  process.prependOnceListener('exit', () => k6.kill('SIGKILL'))
  const [status] = await once(k6, 'exit')
  return status ?? 1
}

async function runLocally(scenario, args, transport) {
  forgetLasthitVariables()
  const stores = await startStores(RESULTS_DIR)
  const { settings, dir } = stores
  let server
  try {
    await stores.emptyShards()
    server = await startServer(
      LASTHIT_SERVE,
      { ...settings, transport, logLevel: 'warn' },
      { cwd: dir, logDir: dir },
    )
    const { tokenSecret, apiKey } = settings
    process.exitCode = await runK6(scenario, args, variablesOf({ url: server.url, tokenSecret, apiKey }))
    await server.stop()
    process.stderr.write(server.output())
    await printAudit(settings)
  } finally {
    await server?.stop()
    await stores.stop()
  }
}

const scenarios = readdirSync(SCENARIOS_DIR).map((file) => basename(file, '.js'))

await runCommand(
  new Command('npm run loadtest --')
    .description('start a local server, run a k6 scenario against it, and audit')
    .addArgument(new Argument('<scenario>').choices([...scenarios, 'all']))
    .argument('[k6 options...]', 'passed to `k6 run`, such as -e BATTLES=10')
    .option('--url <url>', 'load this server instead; needs LASTHIT_TOKEN_SECRET and LASTHIT_API_KEY')
    .addOption(new Option('--transport <name>', 'of the local server').choices(['ws', 'uws']).default('ws'))
    .allowUnknownOption()
    .showHelpAfterError(`The scenarios are ${scenarios.join(', ')}.`)
    .action(async (scenario, args, { url, transport }) => {
      checkK6()
      const failures = new Map()
      for (const name of scenario === 'all' ? scenarios : [scenario]) {
        if (url) process.exitCode = await runK6(name, args, { LASTHIT_URL: url })
        else await runLocally(name, args, transport)
        if (process.exitCode !== 0) failures.set(name, process.exitCode)
      }
      console.log(failures.size === 0 ? 'Passed.' : `FAILED: ${[...failures.keys()].join(', ')}`)
      process.exitCode = [...failures.values()][0]
    }),
)
