import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { LasthitError } from '../../protocol/errors.js'
import type { Fault } from '../spreadsheets/fault.js'
import type { SourceFile } from '../spreadsheets/grid.js'
import { MAX_FILE_BYTES, readSheet, type Sheet } from './sheet.js'

/** Google Sheets calls a download `Workbook - bosses.csv`. */
const SHEET_NAME = /^(?:.* - )?(bosses|phases|rewards)\.(csv|tsv|xlsx|json)$/i

export type SheetName = 'bosses' | 'phases' | 'rewards'

export interface CatalogFile {
  readonly name: string
  readonly text: string
}

export interface Folder {
  readonly sheets: ReadonlyMap<SheetName, Sheet>
  /** The sheets under their plain names, as they are published: every table as CSV. */
  readonly files: readonly CatalogFile[]
  /** Equal for two folders with the same cells, whatever their line ends and quotes. */
  readonly digest: string
  /** About the folder itself. Each sheet has its own. */
  readonly faults: readonly Fault[]
  /** These very cells have been published before. */
  readonly published?: boolean
}

export async function readFolder(dir: string, encoding?: string): Promise<Folder> {
  const names = await readdir(dir).catch((error) => {
    throw new LasthitError('bad_catalog', `${dir} is not a folder that can be read (${error.code}).`)
  })
  const sources: SourceFile[] = []
  // Excel and macOS leave files of their own beside those that are open or copied.
  for (const name of names.filter((name) => /^[^.~]/.test(name)).sort()) {
    // A workbook under another name is most likely what the sheets were exported from.
    if (!SHEET_NAME.test(name) && !/\.(csv|json)$/i.test(name)) continue
    // This reads one byte past the limit, which is enough to be refused.
    const bytes = await buffer(createReadStream(join(dir, name), { end: MAX_FILE_BYTES }))
    sources.push({ name, bytes, encoding })
  }
  return readFiles(sources)
}

/** Reads a catalog's files, wherever they came from. */
export async function readFiles(sources: readonly SourceFile[]): Promise<Folder> {
  const sheets = new Map<SheetName, Sheet>()
  const files: CatalogFile[] = []
  const faults: Fault[] = []
  for (const source of sources) {
    const file = source.name
    const [, stem, extension] = SHEET_NAME.exec(file.toLowerCase()) ?? []
    const name = stem as SheetName | undefined
    const twin = name && sheets.get(name)
    if (!name) faults.push({ file, message: 'is not bosses, phases or rewards. Rename it, or move it away' })
    else if (twin) faults.push({ file, message: `${twin.file} holds the ${name} too. Keep one of them` })
    else {
      const sheet = await readSheet(source)
      sheets.set(name, sheet)
      files.push({ name: `${name}.${extension === 'json' ? 'json' : 'csv'}`, text: sheet.text })
    }
  }
  files.sort((a, b) => (a.name < b.name ? -1 : 1))
  const digest = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 16)
  return { sheets, files, digest, faults }
}
