import type { Rig } from './rig.js'
import { holdFirst } from './steps.js'

/**
 * MySQL commits the first statement that matches, and its node never hears. Resolves with when that was, or with
 * nothing if it is `over` first.
 */
export async function loseReply({ nodes }: Rig, sign: RegExp, inTransaction: boolean, over: AbortSignal) {
  const ended = new Promise<undefined>((resolve) => over.addEventListener('abort', () => resolve(undefined)))
  const first = await holdFirst(nodes, ['mysql', sign], over)
  if (!first) return undefined
  let { held } = first
  if (inTransaction) {
    const commit = first.link.hold(/commit/i, over, held.link)
    held.release()
    held = await Promise.race([commit, ended])
    if (!held) return undefined
  }
  const from = Date.now()
  await held.dropReply()
  return { from, until: Date.now() }
}
