import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Command } from 'commander'
import { migrate } from '../offline.js'
import type { ServerOptions } from '../options.js'
import { LasthitError } from '../protocol/errors.js'
import { readSettings, variableOf } from '../runtime/settings.js'
import { type Server, startNode } from '../server.js'
import { printAudit } from './audit.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { runDemo } from './demo/demo.js'
import { renewDevKey } from './dev-key.js'
import { devSite, LOOPBACK } from './dev-site.js'
import { type Stack, startStack } from './stack/index.js'
import { aborted, stopSignal } from './stop-signal.js'

interface Flags extends ConfigFlag {
  readonly demo?: true
  readonly once?: true
  readonly dir: string
}

type DevOptions = ServerOptions & { readonly tokenSecret: string; readonly apiKey: string }

export function devCommand(): Command {
  return new Command('dev')
    .description('run a node on a private Redis and MariaDB')
    .option('--demo', 'have bots fight a raid, a guild war and a short season')
    .option('--once', 'then audit and stop; exits 0 only if the audit is clean')
    .option('--dir <folder>', 'where the data is kept', '.lasthit')
    .addOption(configOption())
    .action(async (flags: Flags) => {
      const signal = stopSignal()
      try {
        await runDev(flags, signal)
      } catch (error) {
        if (!signal.aborted) throw error
        // Stopped by hand, which is a failure only for a run that was to end in an audit.
        if (flags.once) process.exitCode = 1
      }
    })
}

async function runDev(flags: Flags, signal: AbortSignal): Promise<void> {
  const config = await loadConfig(flags)
  const stack = await startStack({ dir: flags.dir, signal, say: console.log })
  try {
    const options = optionsFor(stack, config)
    await migrate(options)
    const server = await listen(options)
    try {
      await introduce(server, options, flags.dir)
      if (!flags.once)
        console.log(`Its console is at ${server.url}/console#key=${await renewDevKey(options)}`)
      if (flags.demo) await runDemo({ url: server.url, options, once: flags.once ?? false, signal })
      if (!flags.once) await aborted(signal)
    } finally {
      await server.close()
    }
    if (flags.once) await printAudit(options)
  } finally {
    await stack.stop()
  }
}

/** The stores are always the local ones. Any other setting in the config or the environment stands. */
function optionsFor({ redisUrl, mysqlUrls, tokenSecret, apiKey }: Stack, config: ServerOptions): DevOptions {
  const { host } = readSettings(['host'], config, process.env)
  const defaults = {
    LASTHIT_TOKEN_SECRET: tokenSecret,
    LASTHIT_API_KEY: apiKey,
    LASTHIT_LOG_LEVEL: 'warn',
    LASTHIT_PUBLIC_SPECTATORS: String(LOOPBACK.includes(host)),
  }
  const unlessInFile = Object.entries(defaults).filter(([variable]) => !process.env[`${variable}_FILE`])
  const given = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value))
  const own = readSettings(['tokenSecret', 'apiKey', 'logLevel', 'publicSpectators'], config, {
    ...Object.fromEntries(unlessInFile),
    ...given,
  })
  const stores = { redisUrl, mysqlUrls, mysqlTls: false, mysqlCaFile: '', redisCaFile: '' }
  return { ...config, ...own, tokenSecret: own.tokenSecret ?? tokenSecret, ...stores, drainMs: 0 }
}

/** If the usual port is taken and none was asked for, any free one will do. */
async function listen(options: DevOptions): Promise<Server> {
  const site = devSite(readSettings(['host'], options, process.env).host, options)
  try {
    return await startNode(options, site)
  } catch (error) {
    const asked = options.port !== undefined || process.env.LASTHIT_PORT
    if (asked || !(error instanceof LasthitError && error.code === 'cannot_listen')) throw error
    return startNode({ ...options, port: 0 }, site)
  }
}

async function introduce({ url }: Server, options: DevOptions, dir: string): Promise<void> {
  const { redisUrl, mysqlUrls, tokenSecret, apiKey } = options
  const lines = Object.entries({ url, redisUrl, mysqlUrls, tokenSecret, apiKey }).map(
    ([name, value]) => `export ${variableOf(name)}='${String(value).replaceAll("'", "'\\''")}'\n`,
  )
  const file = join(dir, 'env')
  await writeFile(file, lines.join(''), { mode: 0o600 })
  const { transport } = readSettings(['transport'], options, process.env)
  console.log(`Lasthit is at ${url} (transport: ${transport}, shards: ${mysqlUrls?.length})`)
  console.log(`Its keys and store URLs are in ${file}`)
}
