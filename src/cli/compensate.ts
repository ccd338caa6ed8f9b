import { readFile, stat } from 'node:fs/promises'
import { Command } from 'commander'
import { z } from 'zod'
import { reviewGifts } from '../features/compensation/review.js'
import type { GiftPreview } from '../features/compensation/schemas.js'
import { byRow, describeFault, type Fault } from '../features/spreadsheets/fault.js'
import { reasonSchema } from '../ledger/entries.js'
import { withShards } from '../offline.js'
import { LasthitError } from '../protocol/errors.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import { authorOption } from './author.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { type EncodingFlag, encodingOption } from './encoding.js'
import { printLines } from './print.js'
import { withStaffEntry } from './staff-entry.js'

const MAX_FILE_MIB = 32
const PROGRESS_MS = 1000

const namesSchema = z.object({ batch: idSchema, reason: reasonSchema.optional() })

interface Flags extends ConfigFlag, EncodingFlag, z.infer<typeof namesSchema> {
  readonly dryRun?: boolean
  readonly by: string
}

export function compensateCommand(): Command {
  return new Command('compensate')
    .description('give players the items in a spreadsheet, once each; safe to run again')
    .argument('<file>', '.csv, .tsv or .xlsx with the columns player, item, amount and, if you like, reason')
    .requiredOption('--batch <name>', 'the same name pays nobody twice; a new name pays everybody again')
    .option('--reason <text>', 'for the staff log, and rows that give none; required except with --dry-run')
    .option('--dry-run', 'check the file and say what would be paid')
    .addOption(authorOption('who pays'))
    .addOption(encodingOption())
    .addOption(configOption())
    .action(compensate)
}

async function compensate(file: string, flags: Flags): Promise<void> {
  const { batch: name, reason } = parseOrThrow(namesSchema, flags, 'bad_option')
  if ((await stat(file)).size > MAX_FILE_MIB * 2 ** 20) {
    throw new LasthitError(
      'too_large',
      `${file} is over ${MAX_FILE_MIB} MiB. Split it by player; the parts can share a batch.`,
    )
  }
  const source = { name: file, bytes: await readFile(file), encoding: flags.encoding }
  const options = await loadConfig(flags)
  const refuse = (faults: Fault[], outcome: string): void => {
    if (faults.length === 0) return
    printLines(
      byRow(faults).map((fault) => describeFault({ file, ...fault })),
      console.error,
    )
    throw new LasthitError('bad_file', `Faults: ${faults.length}. ${outcome}`)
  }

  await withShards(options, async (shards) => {
    const { batch, preview } = await reviewGifts(shards, name, source, reason)
    const { ignoredColumns, players, rows, paidBefore } = preview
    if (ignoredColumns.length > 0) printLines([`Ignoring the columns: ${ignoredColumns.join(', ')}`])
    refuse(preview.faults, 'Nothing was paid.')
    console.log(`Batch ${name}. Players: ${players}, rows: ${rows}, paid before: ${paidBefore}.`)
    printPreview(preview)
    if (flags.dryRun) return console.log('Dry run: nothing was paid.')

    let shownAt = Number.NEGATIVE_INFINITY
    const showProgress = ({ players }: { players: number }): void => {
      if (performance.now() - shownAt < PROGRESS_MS && players < batch.players) return
      shownAt = performance.now()
      console.log(`${players} of ${batch.players} players`)
    }
    const entry = {
      by: flags.by,
      reason,
      action: 'lasthit compensate',
      path: name,
      details: { players, rows },
    }
    const result = await withStaffEntry(shards, entry, () => batch.pay(options.onGrant, showProgress))
    console.log(`Rows paid: ${result.paid}.`)
    refuse(result.faults, 'Everyone else is paid. Mend these, and run the same batch again.')
  })
}

function printPreview({ toPay, strangers }: GiftPreview): void {
  printLines(
    toPay.map(({ item, amount, players }) => `To pay: ${amount} ${item} in all, to ${players} of them`),
  )
  if (strangers.count === 0) return
  const sample = strangers.sample.join(', ')
  printLines([`Never seen before, so check for typos: ${strangers.count} of the players, such as ${sample}`])
}
