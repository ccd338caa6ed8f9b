import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { readSystem } from '../../src/cli/stack/system.js'
import { unpacked } from '../../src/cli/stack/unpack.js'

/** A program from PATH, or else from `folder` in Debian's package, unpacked into the user's cache. */
export async function findTool(name, debianPackage, folder) {
  const dirs = [...process.env.PATH.split(delimiter), '/usr/sbin']
  const path = dirs.map((dir) => join(dir, name)).find(existsSync)
  if (path) return { path, env: {} }
  const system = readSystem()
  if (!system.family.includes('debian')) throw new Error(`These checks need ${name} on PATH.`)
  const bundle = { title: name, prefix: `${name}-`, packages: [debianPackage] }
  const { root, env } = await unpacked(bundle, system, { say: console.log })
  return { path: join(root, folder, name), env }
}
