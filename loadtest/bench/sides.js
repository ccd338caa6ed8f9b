import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { THIS_BUILD } from '../local/build.js'
import { baselineWire } from './wires/baseline.js'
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

const baseline = (ordering, transport, stores) => ({
  args: [path('servers/baseline.js'), ordering],
  wire: baselineWire,
  transport,
  stores,
})

/** A side is charged the CPU of its server and of the `stores` that it names. */
export const SIDES = {
  'lasthit-uws': lasthit('uws'),
  'lasthit-ws': lasthit('ws'),
  'colyseus-uws': colyseus('uws'),
  'colyseus-ws': colyseus('ws'),
  'bare-uws': baseline('bare', 'uws', []),
  'bare-ws': baseline('bare', 'ws', []),
  mutex: baseline('mutex', 'ws', ['redis']),
  watch: baseline('watch', 'ws', ['redis']),
  'grant-by-grant': { args: [path('servers/grant-by-grant.js')], stores: ['mysql'] },
}

export function installColyseus() {
  const changedAt = (name) => statSync(path(`colyseus/${name}`), { throwIfNoEntry: false })?.mtimeMs ?? 0
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return
  console.error('Installing Colyseus, for the benchmark alone.')
  execSync('npm ci --ignore-scripts --no-audit --no-fund --loglevel=error', {
    cwd: path('colyseus'),
    stdio: ['ignore', 2, 2],
  })
}
