import { setTimeout as sleep } from 'node:timers/promises'
import type { Rig } from './rig.js'

export type Backend = ReturnType<typeof createBackend>

const TIMEOUT_MS = 3000
const RETRY_MS = 100

/** Calls the HTTP API as a studio's backend would: the same request again, on the next node, until it is answered. */
export function createBackend({ nodes, settings }: Rig, signal: AbortSignal, timeoutMs = TIMEOUT_MS) {
  let turn = 0
  return async function call(method: string, path: string, body?: unknown, headers = {}) {
    for (let sentBefore = false; ; await sleep(RETRY_MS)) {
      signal.throwIfAborted()
      try {
        const response = await fetch(`${nodes[turn++ % nodes.length].url}${path}`, {
          method,
          headers: { authorization: `Bearer ${settings.apiKey}`, ...headers },
          body: JSON.stringify(body),
          signal: AbortSignal.timeout(timeoutMs),
        })
        const reply = { status: response.status, body: await response.json(), sentBefore }
        if (reply.status !== 503) return reply
        sentBefore = true
      } catch (error) {
        // The node is dead or frozen.
        sentBefore ||= error.cause?.code !== 'ECONNREFUSED'
      }
    }
  }
}
