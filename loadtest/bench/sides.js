import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { THIS_BUILD } from '../local/build.js'
import { bareWire } from './wires/bare.js'
import { colyseusWire } from './wires/colyseus.js'
import { lasthitWire } from './wires/lasthit.js'

const path = (name) => fileURLToPath(new URL(name, import.meta.url))

export const lasthit = (transport, build = THIS_BUILD) => ({
  args: build.serve,
  build,
  wire: lasthitWire,
  transport,
  stores: ['redis', 'mysql'],
})

const colyseus = (transport) => ({
  args: [path('colyseus/server.js')],
  wire: colyseusWire,
  transport,
  stores: [],
})

const bare = (transport) => ({ args: [path('servers/bare.js')], wire: bareWire, transport, stores: [] })

/** A side is charged the CPU of its server and of the `stores` that it names. */
export const SIDES = {
  'lasthit-ws': lasthit('ws'),
  'lasthit-uws': lasthit('uws'),
  'colyseus-ws': colyseus('ws'),
  'colyseus-uws': colyseus('uws'),
  'bare-ws': bare('ws'),
  'bare-uws': bare('uws'),
  'grant-by-grant': { args: [path('servers/grant-by-grant.js')], stores: ['mysql'] },
}

export const LASTHIT = ['lasthit-ws', 'lasthit-uws']
/** Each runs right beside the one that it is compared with. */
export const RIVALS = ['lasthit-ws', 'colyseus-ws', 'lasthit-uws', 'colyseus-uws']
export const BARE = ['bare-ws', 'bare-uws']

export function installColyseus() {
  const changedAt = (name) => statSync(path(`colyseus/${name}`), { throwIfNoEntry: false })?.mtimeMs ?? 0
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return
  console.error('Installing Colyseus, for the benchmark alone.')
  execSync('npm ci --ignore-scripts --no-audit --no-fund --loglevel=error', {
    cwd: path('colyseus'),
    stdio: ['ignore', 2, 2],
  })
}
