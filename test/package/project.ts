import { execFile } from 'node:child_process'
import { mkdir, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { environmentOf } from '../support/node-process.js'

export const ROOT = join(import.meta.dirname, '../..')

/** A user's shell: none of what npm and vitest add, and none of this checkout's programs. */
export function shellEnvironment(more = {}) {
  const env = Object.entries(environmentOf()).filter(([name]) => {
    return !/^(NODE_ENV|NODE_PATH|INIT_CWD|VITEST.*|npm_(package|lifecycle)_.*|npm_config_local_prefix)$/.test(
      name,
    )
  })
  const dirs = process.env.PATH.split(delimiter).filter((dir) => !dir.endsWith('node_modules/.bin'))
  return {
    ...Object.fromEntries(env),
    PATH: dirs.join(delimiter),
    LASTHIT_PORT: '0',
    npm_config_update_notifier: 'false',
    ...more,
  }
}

/** Resolves with the standard output, and rejects with all the output if the program fails. */
export function run(cwd, [program, ...args], env = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env: shellEnvironment(env) }, (error, stdout) => {
      if (error) reject(new Error(`${error.message}\n${stdout}`))
      else resolve(stdout)
    })
  })
}

export async function lastCommit() {
  return `git+${pathToFileURL(ROOT)}#${(await run(ROOT, ['git', 'rev-parse', 'HEAD'])).trim()}`
}

/** A new project that depends on `specs` and nothing else. */
export async function createProject(dir, specs, env = {}) {
  await mkdir(dir)
  // The package `node` gets its binary in an install script.
  const project = { private: true, type: 'module', allowScripts: { node: true } }
  await writeFile(join(dir, 'package.json'), JSON.stringify(project))
  await run(
    dir,
    ['npm', 'install', '--engine-strict', '--no-audit', '--no-fund', '--prefer-offline', ...specs],
    env,
  )
  return dir
}
