import type { RuleBook } from '../../engine/rule-book.js'
import { raidConfigSchema } from '../../rules/raid/config.js'
import { tierSchema } from '../../rules/rewards.js'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { Fault } from '../spreadsheets/fault.js'
import { type Boss, BossReader } from './bosses.js'
import { Findings } from './findings.js'
import type { CatalogFile, Folder } from './folder.js'
import { Tables } from './tables.js'

/** With the files, and escaped, a revision still fits in MariaDB's default packet of 16 MB. */
const MAX_BOSSES_BYTES = 3 * 1024 * 1024

export interface Catalog {
  readonly digest: string
  readonly files: readonly CatalogFile[]
  readonly bosses: readonly Boss[]
}

export interface Checked {
  /** Null if there is any fault. */
  readonly catalog: Catalog | null
  readonly faults: readonly Fault[]
  /** What is allowed, and may be an oversight. */
  readonly notes: readonly Fault[]
}

export async function checkCatalog(folder: Folder, rules: RuleBook): Promise<Checked> {
  const { sheets, files, digest, published } = folder
  const findings = new Findings()
  const ofSheets = [...sheets.values()].flatMap((sheet) => sheet.faults)
  // The signs of damage grow in number, and a revision from before one of them must still roll back.
  for (const fault of [...folder.faults, ...(published ? [] : ofSheets)]) findings.add(fault)
  const phases = await Tables.of('phases', sheets.get('phases'), findings)
  const rewards = await Tables.of('rewards', sheets.get('rewards'), findings)

  const sheet = sheets.get('bosses')
  const bosses: Boss[] = []
  if (!sheet) findings.add({ message: 'The folder has no bosses.csv, .tsv, .xlsx or .json' })
  else {
    if (sheet.readable && sheet.rows.length === 0) findings.add({ file: sheet.file, message: 'has no rows' })
    const reader = new BossReader(sheet, { rules, phases, rewards, findings })
    const slicer = new TimeSlicer()
    let bytes = 0
    for (const row of sheet.rows) {
      await slicer.pause()
      const boss = reader.read(row)
      if (boss) bosses.push(boss)
      bytes += Buffer.byteLength(JSON.stringify(boss ?? ''))
      if (bytes <= MAX_BOSSES_BYTES) continue
      const message = `the bosses up to here pass ${MAX_BOSSES_BYTES} bytes with their tables filled in`
      findings.add({ file: sheet.file, row: row.row, message })
      break
    }
  }
  const notes = [
    ...(published ? ofSheets : []),
    ...(await phases.checkUnused(raidConfigSchema.shape.phases.unwrap())),
    ...(await rewards.checkUnused(tierSchema)),
  ]
  const faults = findings.all
  return faults.length > 0
    ? { catalog: null, faults, notes: [] }
    : { catalog: { digest, files, bosses }, faults, notes }
}
