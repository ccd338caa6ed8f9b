import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { RuleBook } from '../../src/engine/rule-book.js'
import { checkCatalog } from '../../src/features/catalog/check.js'
import { readWorkingCopy } from '../../src/features/catalog/working-copy.js'
import { describeFault } from '../../src/features/spreadsheets/fault.js'
import { scratchFolder } from '../support/stores.js'

export const SAMPLE = join(import.meta.dirname, '../../catalog')

/** A folder with these files, for the length of the test. */
export async function folderWith(files = {}) {
  const { dir, remove } = await scratchFolder()
  onTestFinished(remove)
  for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content)
  return dir
}

export async function checkDir(dir, rules = []) {
  const { catalog, faults, notes } = await checkCatalog(await readWorkingCopy(dir), new RuleBook(rules))
  return { catalog, faults: faults.map(describeFault), notes: notes.map(describeFault) }
}

export async function check(files, rules = []) {
  return checkDir(await folderWith(files), rules)
}
