import { Command, InvalidArgumentError } from 'commander'
import { signTicket, ticketSchema } from '../gateway/tickets.js'
import { LasthitError } from '../protocol/errors.js'
import { parseOrThrow } from '../protocol/values.js'
import { readSettings } from '../runtime/settings.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'

interface Flags extends ConfigFlag {
  readonly battle?: string
  readonly name?: string
  readonly stats?: unknown
  readonly spectator?: true
  readonly lifeMs: number
}

function parseStats(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new InvalidArgumentError('It must be JSON, such as \'{"attack": 100}\'.')
  }
}

function parseLife(text: string): number {
  if (!/^\d{1,12}$/.test(text)) throw new InvalidArgumentError('It must be a whole number of milliseconds.')
  return Number(text)
}

export function tokenCommand(): Command {
  return new Command('token')
    .description('sign a ticket with LASTHIT_TOKEN_SECRET, as your backend would')
    .argument('<player>', "the player's ID")
    .option('--battle <id>', 'the one battle that it is good for (default: any)')
    .option('--name <name>', 'the name that others see')
    .option('--stats <json>', 'such as \'{"attack": 100}\'', parseStats)
    .option('--spectator', 'for watching, not for playing')
    .option('--life-ms <ms>', 'how long it is good for', parseLife, 60 * 60 * 1000)
    .addOption(configOption())
    .action(async (sub: string, flags: Flags) => {
      const { battle, name, stats, spectator, lifeMs } = flags
      const { tokenSecret } = readSettings(['tokenSecret'], await loadConfig(flags), process.env)
      if (!tokenSecret) {
        throw new LasthitError(
          'bad_settings',
          'LASTHIT_TOKEN_SECRET: is not set. After `lasthit dev`, run: . .lasthit/env',
        )
      }
      const claims = {
        sub,
        name,
        stats,
        role: spectator && 'spectator',
        ...(battle === undefined ? { anyBattle: true } : { battle }),
      }
      console.log(await signTicket(tokenSecret, parseOrThrow(ticketSchema, claims, 'bad_ticket'), lifeMs))
    })
}
