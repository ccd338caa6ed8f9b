import { Command } from 'commander'
import { audit } from '../offline.js'
import type { ServerOptions } from '../options.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'

/** Prints the report, and has the process exit with 1 if there is a breach. */
export async function printAudit(options: ServerOptions): Promise<void> {
  const { battles, outcomes, ledgerRows, breaches, notes } = await audit(options)
  for (const note of notes) console.log(`Note: ${note}`)
  for (const breach of breaches) console.log(`BREACH: ${breach}`)
  const result = breaches.length === 0 ? 'Audit clean' : `Audit failed with ${breaches.length} breaches`
  console.log(`${result}. Battles: ${battles}, outcomes: ${outcomes}, ledger rows: ${ledgerRows}.`)
  if (breaches.length > 0) process.exitCode = 1
}

export function auditCommand(): Command {
  return new Command('audit')
    .description('check the guarantees against MySQL; exits 1 and names each breach')
    .addOption(configOption())
    .action(async (flags: ConfigFlag) => printAudit(await loadConfig(flags)))
}
