import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Option } from 'commander'
import type { ServerOptions } from '../options.js'
import { LasthitError } from '../protocol/errors.js'
import { isMisspelling } from '../runtime/environment.js'
import { SETTING_NAMES, unknownVariables } from '../runtime/settings.js'

const HOOKS = ['verifyTicket', 'shardOf', 'onGrant', 'pairGuilds']
const KNOWN = new Set([...SETTING_NAMES, ...HOOKS, 'rules', 'playerTables', 'externalItems', 'logTo'])

export interface ConfigFlag {
  readonly config?: string
}

export function configOption(): Option {
  return new Option('--config <file>', 'a module whose default export is the options of createServer').env(
    'LASTHIT_CONFIG',
  )
}

export async function loadConfig({ config: file }: ConfigFlag): Promise<ServerOptions> {
  if (!file) {
    // A node without its config would pay rewards that never reach `onGrant`.
    const misspelt = unknownVariables(process.env).find((stray) => isMisspelling(stray, 'LASTHIT_CONFIG'))
    if (!misspelt) return {}
    throw new LasthitError('bad_settings', `LASTHIT_CONFIG: is not set, but ${misspelt} is; rename it`)
  }
  const fail = (why: string): never => {
    throw new LasthitError('bad_settings', `${file}: ${why}`)
  }
  const { default: options } = await import(pathToFileURL(resolve(file)).href).catch((error) =>
    fail(error.message),
  )
  if (typeof options !== 'object' || options === null) fail('its default export must be an object')
  for (const [key, value] of Object.entries(options)) {
    // A misspelt onGrant would otherwise mean rewards that silently never reach the studio's table.
    if (!KNOWN.has(key)) fail(`there is no option ${key}`)
    if (HOOKS.includes(key) && typeof value !== 'function') fail(`${key} must be a function`)
    if (key === 'rules' && !Array.isArray(value)) fail('rules must be an array')
  }
  return options
}
