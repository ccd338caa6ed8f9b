import { writeFile } from 'node:fs/promises'
import { Command } from 'commander'
import { z } from 'zod'
import { revisionSchema } from '../features/catalog/schemas.js'
import { applyCorrection } from '../features/corrections/apply.js'
import { listSkipped } from '../features/corrections/battle-rows.js'
import { type CorrectionParts, propose, startCorrection } from '../features/corrections/correction.js'
import { differencesCsv, effectOf } from '../features/corrections/effect.js'
import { previewCorrection } from '../features/corrections/preview.js'
import { readDifferences, statusOf } from '../features/corrections/report.js'
import { correctionRequestSchema, type Difference, type Effect } from '../features/corrections/schemas.js'
import { checkStudioBooks } from '../ledger/grant-hook.js'
import { withShards } from '../offline.js'
import { quoted } from '../ops/audit/report.js'
import { parseOrThrow } from '../protocol/values.js'
import { authorOption } from './author.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { printLines } from './print.js'
import { withStaffEntry } from './staff-entry.js'

const FAILURES_SHOWN = 20

const flagsSchema = z.object({
  wrong: revisionSchema,
  right: revisionSchema,
  reason: correctionRequestSchema.shape.reason.optional(),
  by: z.string(),
  csv: z.string().optional(),
  apply: z.boolean().optional(),
})
type Flags = z.infer<typeof flagsSchema>

export function correctCommand(): Command {
  return new Command('correct')
    .description('make what the battles of a catalog revision paid match another revision; safe to run again')
    .requiredOption('--wrong <revision>', 'the revision that the battles were created from')
    .requiredOption('--right <revision>', 'the revision that has the right rewards')
    .option('--apply', 'pay and take the differences (default: only preview them)')
    .option('--reason <text>', 'for the staff log and the ledger; --apply needs it')
    .option('--csv <file>', 'write every difference and shortfall there')
    .addOption(authorOption('who corrects'))
    .addOption(configOption())
    .action(async (given: ConfigFlag) => {
      const flags = parseOrThrow(flagsSchema, given, 'bad_option')
      const options = await loadConfig(given)
      const studio = checkStudioBooks(options)
      await withShards(options, (shards, rules) =>
        (flags.apply ? apply : preview)({ shards, rules, ...studio }, flags),
      )
    })
}

async function preview(parts: CorrectionParts, { wrong, right, csv }: Flags): Promise<void> {
  const { preview, all } = await previewCorrection(parts, { revision: wrong, right })
  const { previewed, skipped, open } = preview.battles
  printLines(
    preview.changes.flatMap(({ boss, change, fields }) =>
      change === 'changed'
        ? fields.map(
            ({ path, before, after }) => `${quoted(boss)} ${path}: ${before ?? 'none'} -> ${after ?? 'none'}`,
          )
        : [`${quoted(boss)} is ${change}`],
    ),
  )
  await show(preview, all, csv)
  if (preview.started) console.log('This correction was started before, and the above is what is left of it.')
  console.log(`Battles: ${previewed} previewed, ${skipped} of them skipped, and ${open} not ended.`)
  console.log('Nothing was changed. Run it again with --apply and --reason.')
}

async function apply(parts: CorrectionParts, { wrong, right, reason, by, csv }: Flags): Promise<void> {
  const { shards } = parts
  const proposal = await propose(shards, wrong, right)
  const entry = { by, reason, action: 'lasthit correct', path: `--wrong ${wrong} --right ${right}` }
  const { correction } = await withStaffEntry(shards, entry, (reason) =>
    startCorrection(shards, { ...proposal, reason, startedBy: by }),
  )
  const failures = await applyCorrection(parts, correction, (battles) => console.log(`${battles} battles`))
  const shown = failures.slice(0, FAILURES_SHOWN).map(({ message }) => message)
  printLines(shown, console.error)
  const { corrected, skipped, left, open } = (await statusOf(shards, correction)).battles
  const all = await readDifferences(shards, correction)
  await show(effectOf(all, await listSkipped(shards, correction)), all, csv)
  console.log(`Battles: ${corrected} corrected, ${skipped} skipped, ${left} left, and ${open} not ended.`)
  if (left + open > 0) console.log('Nodes correct the rest as each ends and pays.')
  if (failures.length > 0) process.exitCode = 1
}

async function show(effect: Effect, all: readonly Difference[], csv: string | undefined): Promise<void> {
  const { differences, skipped, totals, players } = effect
  if (csv !== undefined) await writeFile(csv, differencesCsv(all))
  printLines([
    ...differences.map(({ player, item, due, shortfall }) => {
      const short = shortfall > 0 ? `, short by ${shortfall}` : ''
      return `${quoted(player)}: ${due > 0 ? 'pay' : 'take'} ${Math.abs(due)} ${quoted(item)}${short}`
    }),
    ...(all.length > differences.length
      ? [`And ${all.length - differences.length} more, which --csv lists.`]
      : []),
    ...skipped.map(({ battle, why }) => `Skipped battle ${quoted(battle)}: ${why}`),
    ...totals.map(
      ({ item, pay, take, shortfall }) =>
        `${quoted(item)} in all: pay ${pay}, take ${take}, short by ${shortfall}`,
    ),
    `Players: ${players}.`,
  ])
}
