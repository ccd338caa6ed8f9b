import { execFile } from 'node:child_process'
import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import type { WorkBook } from '@e965/xlsx'
import AdmZip from 'adm-zip'
import { UnreadableFile } from './grid.js'

const MAX_PARTS = 1000
const MAX_HEAP_MIB = 512
const JSON_MIB_PER_UNPACKED_MIB = 2
const MAX_PARSE_MS = 60_000
/** Leaves out pictures, and the parts that would make SheetJS read the file as another format. */
const PART = /^(\[Content_Types\]\.xml|(_rels|docProps|xl)\/.*\.(xml|rels))$/
const STORED = 0

/** Without `cellStyles`, SheetJS does not say which rows are hidden. */
const PARSER = `
  const options = { cellDates: true, cellHTML: false, cellStyles: true }
  const { SheetNames, Sheets, Workbook } = require(process.argv[1]).read(fs.readFileSync(0), options)
  const lean = (_, cell) => (cell?.t ? { t: cell.t, v: cell.v, w: cell.w, f: cell.f, z: cell.z } : cell)
  process.stdout.write(JSON.stringify({ SheetNames, Sheets, Workbook }, lean))`

const tooLarge = (what: string): UnreadableFile =>
  new UnreadableFile({ message: `${what}. Remove what is not needed, or save the sheet as CSV` })

const damaged = (): UnreadableFile =>
  new UnreadableFile({ message: 'is damaged, has a password, or is not a workbook. Save it again as .xlsx' })

/**
 * Parses in a process with limits of its own, since a few bytes of XML can ask for billions of cells.
 * A thread that runs out of memory can take its whole process with it.
 */
export async function unpackWorkbook(bytes: Uint8Array, maxUnpackedMib: number): Promise<WorkBook> {
  let checked: Buffer
  try {
    checked = repack(bytes, maxUnpackedMib)
  } catch (error) {
    throw error instanceof UnreadableFile ? error : damaged()
  }
  const library = createRequire(import.meta.url).resolve('@e965/xlsx')
  const parsing = promisify(execFile)(
    process.execPath,
    [`--max-old-space-size=${MAX_HEAP_MIB}`, '--eval', PARSER, library],
    { timeout: MAX_PARSE_MS, maxBuffer: JSON_MIB_PER_UNPACKED_MIB * maxUnpackedMib * 2 ** 20 },
  )
  // If it ends before it has read all, its exit says why.
  parsing.child.stdin?.on('error', () => {}).end(checked)
  const { stdout } = await parsing.catch((error) => {
    if (error.syscall) throw error
    throw error.code === 1 ? damaged() : tooLarge('takes too much memory or time to read')
  })
  return JSON.parse(stdout)
}

/** SheetJS checks neither sizes nor checksums, so it gets only parts that have passed both, uncompressed. */
function repack(bytes: Uint8Array, maxMib: number): Buffer {
  const source = new AdmZip(Buffer.from(bytes))
  if (source.getEntryCount() > MAX_PARTS) throw tooLarge(`has more than ${MAX_PARTS} parts`)
  const parts = source.getEntries().filter(({ entryName, header }) => PART.test(entryName) && header.size > 0)
  const size = parts.reduce((sum, { header }) => sum + Math.max(header.size, header.compressedSize), 0)
  if (size > maxMib * 2 ** 20) throw tooLarge(`unpacks to more than ${maxMib} MiB`)
  const checked = new AdmZip()
  for (const part of parts) checked.addFile(part.entryName, part.getData()).header.method = STORED
  return checked.toBuffer()
}
