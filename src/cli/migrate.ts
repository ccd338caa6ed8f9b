import { Command } from 'commander'
import { migrate } from '../offline.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'

export function migrateCommand(): Command {
  return new Command('migrate')
    .description("bring every shard's schema up to date")
    .addOption(configOption())
    .action(async (flags: ConfigFlag) => {
      console.log((await migrate(await loadConfig(flags))).join('\n'))
    })
}
