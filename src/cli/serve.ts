import { Command } from 'commander'
import { createServer } from '../server.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { aborted, stopSignal } from './stop-signal.js'

export function serveCommand(): Command {
  return new Command('serve')
    .description('run one production node, configured by the environment')
    .addOption(configOption())
    .action(async (flags: ConfigFlag) => {
      const signal = stopSignal()
      const server = await createServer(await loadConfig(flags))
      await aborted(signal)
      await server.close()
    })
}
