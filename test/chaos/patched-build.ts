import { cp, readFile, realpath, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { scratchFolder } from '../support/stores.js'

export type Patch = readonly [fileInDist: string, from: string, to: string]

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** A temporary copy of dist/ with patches applied. It throws unless each one matches in exactly one place. */
export async function patchedBuild(patches: readonly Patch[]) {
  const { dir, remove } = await scratchFolder()
  const dist = join(dir, 'dist')
  await cp(join(ROOT, 'dist'), dist, { recursive: true })
  await cp(join(ROOT, 'package.json'), join(dir, 'package.json'))
  await symlink(await realpath(join(ROOT, 'node_modules')), join(dir, 'node_modules'))
  for (const [file, from, to] of patches) {
    const parts = (await readFile(join(dist, file), 'utf8')).split(from)
    if (parts.length !== 2) {
      await remove()
      throw new Error(`A patch no longer applies: dist/${file} has ${parts.length - 1} of "${from}".`)
    }
    await writeFile(join(dist, file), parts.join(to))
  }
  return { dist, binary: join(dist, 'cli/main.js'), remove }
}
