import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

/** A built checkout of Lasthit: the arguments that start its node, and its exports. */
export function buildIn(dir) {
  const binary = resolve(dir, 'dist/cli/main.js')
  if (!existsSync(binary)) throw new Error(`There is no ${binary}. Run "npm ci" in that checkout first.`)
  return { serve: [binary, 'serve'], load: () => import(pathToFileURL(resolve(dir, 'dist/index.js'))) }
}

export const THIS_BUILD = buildIn(fileURLToPath(new URL('../..', import.meta.url)))
