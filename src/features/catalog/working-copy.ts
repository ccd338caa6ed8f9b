import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { LasthitError } from '../../protocol/errors.js'
import { type Folder, readFolder } from './folder.js'
import type { Base, Revision, Revisions } from './revisions.js'

const BASE_FILE = 'revision.txt'

interface RecordedBase extends Required<Base> {
  /** The digest of the files that were pulled, if they are an older revision's. */
  readonly pulled?: string
}

/** The revision that a folder was last pulled from or published as. */
export async function readBase(dir: string): Promise<RecordedBase | undefined> {
  const path = join(dir, BASE_FILE)
  const text = await readFile(path, 'utf8').catch((error) => {
    if (error.code !== 'ENOENT') throw error
  })
  if (text === undefined) return undefined
  const [, revision, digest, pulled] = /^(\d+) ([0-9a-f]{16})(?: ([0-9a-f]{16}))?$/.exec(text.trim()) ?? []
  if (digest) return { revision: Number(revision), digest, pulled }
  throw new LasthitError('bad_catalog', `${path} has been edited. Delete it, and publish with --from.`)
}

export function writeBase(dir: string, { revision, digest, pulled = digest }: RecordedBase): Promise<void> {
  return writeFile(join(dir, BASE_FILE), `${revision} ${digest}${pulled === digest ? '' : ` ${pulled}`}\n`)
}

/** A folder, and whether it is still as it was pulled or published. */
export async function readWorkingCopy(dir: string, encoding?: string): Promise<Folder> {
  const folder = await readFolder(dir, encoding)
  // A record that can't be read matters only to a publish without --from, which reports it.
  const base = await readBase(dir).catch(() => undefined)
  return { ...folder, published: folder.digest === (base?.pulled ?? base?.digest) }
}

/**
 * Writes a revision's files into a folder, and returns the latest revision, which the folder now starts from.
 * So publishing an older revision's files rolls the catalog back.
 */
export async function pull(
  revisions: Revisions,
  dir: string,
  { revision, force, encoding }: { revision?: number; force?: boolean; encoding?: string },
): Promise<Revision> {
  const [latest] = await revisions.history(1)
  if (!latest) throw new LasthitError('revision_not_found', 'No catalog is published yet.')
  const { files, digest } = await revisions.filesOf(revision ?? latest.revision)
  await mkdir(dir, { recursive: true })
  const folder = await readFolder(dir, encoding)
  const workbook = [...folder.sheets.values()].find(({ file }) => /\.xlsx$/i.test(file))
  if (workbook && !force) {
    const loss = `A pull would replace ${workbook.file} with CSV, without its formulas and other sheets.`
    throw new LasthitError('catalog_edited', `${loss} Pull into another folder, or use --force.`)
  }
  const safe =
    force ||
    folder.sheets.size === 0 ||
    (folder.faults.length === 0 && [digest, (await readBase(dir))?.digest].includes(folder.digest))
  if (!safe) {
    const advice = 'Pull into another folder, or lose them with --force.'
    throw new LasthitError('catalog_edited', `${dir} has changes that are not published. ${advice}`)
  }
  for (const { file } of folder.sheets.values()) await rm(join(dir, file))
  for (const { name, text } of files) await writeFile(join(dir, name), text)
  await writeBase(dir, { ...latest, pulled: digest })
  return latest
}
