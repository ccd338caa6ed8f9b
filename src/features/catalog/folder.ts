import { createHash } from 'node:crypto'
import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { LasthitError } from '../../protocol/errors.js'
import type { Fault } from '../spreadsheets/fault.js'
import { readSheet, type Sheet, unreadable } from './sheet.js'

const MAX_FILE_BYTES = 1024 * 1024
/** Google Sheets calls a download `Workbook - bosses.csv`. */
const SHEET_NAME = /^(?:.* - )?(bosses|phases|rewards)\.(csv|json)$/i

export type SheetName = 'bosses' | 'phases' | 'rewards'

export interface CatalogFile {
  readonly name: string
  readonly text: string
}

export interface Folder {
  readonly sheets: ReadonlyMap<SheetName, Sheet>
  /** The sheets under their plain names, as they are published. */
  readonly files: readonly CatalogFile[]
  /** Equal for two folders with the same cells, whatever their line ends and quotes. */
  readonly digest: string
  /** About the folder itself. Each sheet has its own. */
  readonly faults: readonly Fault[]
}

export async function readFolder(dir: string): Promise<Folder> {
  const names = await readdir(dir).catch((error) => {
    throw new LasthitError('bad_catalog', `${dir} is not a folder that can be read (${error.code}).`)
  })
  const sheets = new Map<SheetName, Sheet>()
  const files: CatalogFile[] = []
  const faults: Fault[] = []
  // Excel and macOS leave files of their own beside those that are open or copied.
  for (const file of names.filter((name) => /^[^.~].*\.(csv|json)$/i.test(name)).sort()) {
    const [, stem, extension] = SHEET_NAME.exec(file.toLowerCase()) ?? []
    const name = stem as SheetName | undefined
    const twin = name && sheets.get(name)
    if (!name) faults.push({ file, message: 'is not bosses, phases or rewards. Rename it, or move it away' })
    else if (twin) faults.push({ file, message: `${twin.file} holds the ${name} too. Keep one of them` })
    else {
      const sheet = await loadSheet(dir, file)
      sheets.set(name, sheet)
      files.push({ name: `${name}.${extension}`, text: sheet.text })
    }
  }
  files.sort((a, b) => (a.name < b.name ? -1 : 1))
  const digest = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 16)
  return { sheets, files, digest, faults }
}

async function loadSheet(dir: string, file: string): Promise<Sheet> {
  const path = join(dir, file)
  if ((await stat(path)).size > MAX_FILE_BYTES)
    return unreadable(file, { message: `may have ${MAX_FILE_BYTES} bytes` })
  return readSheet(file, await readFile(path))
}
