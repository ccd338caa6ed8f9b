import { execFile } from 'node:child_process'
import { copyFile, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { readSystem } from '../../src/cli/stack/system.js'
import { unpacked } from '../../src/cli/stack/unpack.js'

const MONO = {
  title: 'Mono and Json.NET',
  prefix: 'mono-',
  packages: ['mono-mcs', 'mono-runtime', 'libnewtonsoft-json5.0-cil'],
}

/** Compiles the client, its sample and its driver with Debian's Mono, which is unpacked into the user's cache. */
export default async function setup({ provide }) {
  const system = readSystem()
  if (!system.family.includes('debian'))
    throw new Error('These checks take Mono from apt, so they need Debian or Ubuntu.')
  const { root } = await unpacked(MONO, system, { say: console.log })
  const mono = join(root, 'usr/bin/mono-sgen')
  const env = { ...process.env, MONO_CFG_DIR: join(root, 'etc') }
  const out = await mkdtemp(join(tmpdir(), 'lasthit-csharp-'))
  const [json, client, driver] = ['Newtonsoft.Json.dll', 'Lasthit.dll', 'Driver.exe'].map((name) =>
    join(out, name),
  )
  const compile = (...args) =>
    promisify(execFile)(
      mono,
      [join(root, 'usr/lib/mono/4.5/mcs.exe'), '-langversion:7.2', '-warnaserror', `-r:${json}`, ...args],
      { env },
    )

  await copyFile(join(root, 'usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll'), json)
  await compile('-t:library', `-out:${client}`, '-recurse:clients/csharp/Runtime/*.cs')
  await compile(
    `-r:${client}`,
    `-out:${driver}`,
    '-recurse:test/csharp/driver/*.cs',
    '-recurse:clients/csharp/Samples~/*.cs',
  )
  provide('csharp', { mono, driver, env })
  return () => rm(out, { recursive: true })
}
