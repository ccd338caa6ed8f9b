import { Command, InvalidArgumentError } from 'commander'
import { z } from 'zod'
import { audit } from '../offline.js'
import type { AuditScope } from '../ops/audit/audit.js'
import type { ServerOptions } from '../options.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'

const UNIT_MS: Readonly<Record<string, number>> = { m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Prints the report, and has the process exit with 1 if there is a breach. */
export async function printAudit(options: ServerOptions, scope?: AuditScope): Promise<void> {
  const { battles, outcomes, ledgerRows, breaches, notes } = await audit(options, scope)
  for (const note of notes) console.log(`Note: ${note}`)
  for (const breach of breaches) console.log(`BREACH: ${breach}`)
  const result = breaches.length === 0 ? 'Audit clean' : `Audit failed with ${breaches.length} breaches`
  console.log(`${result}. Battles: ${battles}, outcomes: ${outcomes}, ledger rows: ${ledgerRows}.`)
  if (breaches.length > 0) process.exitCode = 1
}

function parseSince(text: string): Date {
  const [, count, unit = ''] = /^(\d{1,5})([mhd])$/.exec(text) ?? []
  if (count) return new Date(Date.now() - Number(count) * (UNIT_MS[unit] as number))
  if (!z.iso.datetime({ offset: true }).safeParse(text).success)
    throw new InvalidArgumentError('Give 90m, 24h or 7d, or a time such as 2027-01-15T21:00:00+09:00.')
  if (Date.parse(text) > Date.now()) throw new InvalidArgumentError('That time has not come yet.')
  return new Date(text)
}

export function auditCommand(): Command {
  return new Command('audit')
    .description('check the guarantees against MySQL; exits 1 and names each breach')
    .option(
      '--since <time>',
      'leave out paid battles that ended before this time, or this long ago, such as 24h',
      parseSince,
    )
    .addOption(configOption())
    .action(async (flags: ConfigFlag & AuditScope) => printAudit(await loadConfig(flags), flags))
}
