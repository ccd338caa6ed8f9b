import { Command, Option } from 'commander'
import { reshard } from '../ops/reshard/reshard.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'

interface Flags extends ConfigFlag {
  readonly apply?: boolean
  readonly cancel?: boolean
  readonly table?: readonly string[]
  readonly ignoreSilentNodes?: boolean
}

export function reshardCommand(): Command {
  return new Command('reshard')
    .description('move players, guilds and battles onto the shards appended to LASTHIT_MYSQL_URLS')
    .option('--apply', 'do it, or go on after an interruption; without this it only previews')
    .addOption(new Option('--cancel', 'give up a move that has not switched yet').conflicts('apply'))
    .option(
      '--table <name[:column]>',
      'carry a table of your own along; the column defaults to player_id',
      (table, earlier: string[] = []) => [...earlier, table],
    )
    .option('--ignore-silent-nodes', 'go ahead although some nodes died without stopping')
    .addOption(configOption())
    .action(async (flags: Flags) => {
      const options = await loadConfig(flags)
      const named = (flags.table ?? []).map((table) => [...table.split(':', 2), 'player_id'].slice(0, 2))
      await reshard(
        { ...options, playerTables: { ...options.playerTables, ...Object.fromEntries(named) } },
        {
          action: flags.apply ? 'apply' : flags.cancel ? 'cancel' : 'preview',
          ignoreSilentNodes: flags.ignoreSilentNodes,
          say: console.log,
        },
      )
    })
}
