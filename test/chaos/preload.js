// Loaded into each node with --import, so that the shipped code needs no switch for either of these.
import { readFileSync } from 'node:fs'
import { Socket } from 'node:net'

// Connections to a store go through this node's own proxy for it, even to an address that a sentinel named.
const detours = JSON.parse(process.env.CHAOS_DETOURS)
const { connect } = Socket.prototype
Socket.prototype.connect = function (...args) {
  // net.connect passes its arguments on as one array.
  const list = Array.isArray(args[0]) ? args[0] : args
  const port = detours[list[0]?.port]
  if (port) list[0] = { ...list[0], port }
  return connect.apply(this, args)
}

// The wall clock is off by the milliseconds in a file, which is read again on SIGUSR2.
const readSkew = () => Number(readFileSync(process.env.CHAOS_SKEW_FILE, 'utf8'))
let skewMs = readSkew()
process.on('SIGUSR2', () => {
  skewMs = readSkew()
})
const trueNow = Date.now
Date.now = () => trueNow() + skewMs
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
})
