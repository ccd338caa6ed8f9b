import { writeFile } from 'node:fs/promises'
import { Command } from 'commander'
import { writeCsv } from '../features/spreadsheets/write.js'
import { recover } from '../recover.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { printLines } from './print.js'

interface Flags extends ConfigFlag {
  readonly apply?: boolean
  readonly losses: string
}

export function recoverCommand(): Command {
  return new Command('recover')
    .description('repair what a restore or a failover has lost, and open the shards that went back in time')
    .option('--apply', 'do it, or go on after an interruption; without this it only previews')
    .option('--losses <file>', 'where to list what cannot be brought back', 'lasthit-losses.csv')
    .addOption(configOption())
    .action(async (flags: Flags) => {
      const say = (line: string): void => printLines([line])
      const { behind, repairs, losses } = await recover(await loadConfig(flags), { apply: flags.apply, say })
      const counts = `Shards behind: ${behind.length}, repairs: ${repairs}.`
      if (!flags.apply) return say(`${counts} Nothing was changed. Add --apply to repair.`)
      say(`Done. ${counts}`)
      if (losses.length === 0) return
      const rows = losses.map(({ foundAt, kind, player, battle, what }) => [
        foundAt,
        kind,
        player,
        battle,
        what,
      ])
      await writeFile(flags.losses, writeCsv([['found', 'kind', 'player', 'battle', 'what'], ...rows]))
      say(`What could not be brought back is listed in ${flags.losses}.`)
    })
}
