import { once } from 'node:events'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import type { ParsingOptions, WorkBook } from '@e965/xlsx'
import AdmZip from 'adm-zip'
import { UnreadableFile } from './grid.js'

const MAX_UNPACKED_MIB = 32
const MAX_PARTS = 1000
const MAX_HEAP_MIB = 512
const MAX_PARSE_MS = 60_000
/** Leaves out pictures, and the parts that would make SheetJS read the file as another format. */
const PART = /^(\[Content_Types\]\.xml|(_rels|docProps|xl)\/.*\.(xml|rels))$/
const STORED = 0

const OPTIONS: ParsingOptions = { cellDates: true, cellHTML: false, cellStyles: true }

/** A workbook holds a repeated text once, and a message holds it for each cell, so it is measured first. */
const PARSER = `
  const { parentPort, workerData: { library, bytes, options, maxText } } = require('node:worker_threads')
  const { SheetNames, Sheets, Workbook } = require(library).read(Buffer.from(bytes), options)
  let text = 0
  for (const sheet of Object.values(Sheets))
    for (const { v, z, f } of Object.values(sheet)) text += (v?.length ?? 0) + (z?.length ?? 0) + (f?.length ?? 0)
  parentPort.postMessage(text > maxText ? null : { SheetNames, Sheets, Workbook })`

const tooLarge = (what: string): UnreadableFile =>
  new UnreadableFile({ message: `${what}. Remove what is not needed, or save the sheet as CSV` })

/** Parses in a thread with limits of its own: a few bytes of XML can ask for billions of cells. */
export async function unpackWorkbook(bytes: Uint8Array): Promise<WorkBook> {
  let worker: Worker | undefined
  try {
    const library = createRequire(import.meta.url).resolve('@e965/xlsx')
    worker = new Worker(PARSER, {
      eval: true,
      execArgv: [],
      workerData: { library, bytes: repack(bytes), options: OPTIONS, maxText: MAX_UNPACKED_MIB * 2 ** 20 },
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB },
    })
    const [workbook] = await once(worker, 'message', { signal: AbortSignal.timeout(MAX_PARSE_MS) })
    if (!workbook) throw tooLarge(`unpacks to more than ${MAX_UNPACKED_MIB} MiB`)
    return workbook
  } catch (error) {
    if (error instanceof UnreadableFile) throw error
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ERR_WORKER_OUT_OF_MEMORY' || code === 'ABORT_ERR')
      throw tooLarge(`takes more than ${MAX_HEAP_MIB} MiB or ${MAX_PARSE_MS / 1000} seconds to read`)
    throw new UnreadableFile({
      message: `is damaged, has a password, or is not a workbook (${message}). Save it again as .xlsx`,
    })
  } finally {
    await worker?.terminate()
  }
}

/** SheetJS checks neither sizes nor checksums, so it gets only parts that have passed both, uncompressed. */
function repack(bytes: Uint8Array): Buffer {
  const source = new AdmZip(Buffer.from(bytes))
  if (source.getEntryCount() > MAX_PARTS) throw tooLarge(`has more than ${MAX_PARTS} parts`)
  const parts = source.getEntries().filter(({ entryName, header }) => PART.test(entryName) && header.size > 0)
  const size = parts.reduce((sum, { header }) => sum + Math.max(header.size, header.compressedSize), 0)
  if (size > MAX_UNPACKED_MIB * 2 ** 20) throw tooLarge(`unpacks to more than ${MAX_UNPACKED_MIB} MiB`)
  const checked = new AdmZip()
  for (const part of parts) checked.addFile(part.entryName, part.getData()).header.method = STORED
  return checked.toBuffer()
}
