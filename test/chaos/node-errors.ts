import { readFileSync, statSync } from 'node:fs'
import type { BattleRecord } from './checker/record.js'
import { type ChaosNode, RELEASES, type Release } from './node.js'

const CAUSES = {
  loop: /hook did not return/,
  'other answers': /the rules disagree|rules do not end the battle/,
  'other state': /differs between nodes/,
  locked: /a row that the grant needs is locked/,
}

export interface NodeError {
  line: string
  msg: string
  battle?: string
  cause?: keyof typeof CAUSES
  /** Of the rules that the node had. */
  release: Release
}

/** Returns a function that gives every error that the nodes have logged so far. */
export function followErrors(nodes: readonly ChaosNode[]) {
  const logs = nodes.flatMap((node) =>
    RELEASES.map((release) => ({ path: node.logPathOf(release), release, bytesRead: 0 })),
  )
  const errors: NodeError[] = []
  return function readErrors() {
    for (const log of logs) {
      if (statSync(log.path).size === log.bytesRead) continue
      const bytes = readFileSync(log.path)
      const end = bytes.lastIndexOf('\n') + 1
      for (const line of bytes.toString('utf8', log.bytesRead, end).match(/^.*"level":(50|"error").*$/gm) ??
        []) {
        // Not parsed, since a kill can cut a line short.
        const [msg, battle] = ['msg', 'battle'].map((key) => line.match(`"${key}":"(.*?)"`)?.[1])
        const cause = Object.keys(CAUSES).find((name) => CAUSES[name].test(line)) as NodeError['cause']
        errors.push({ line, msg, battle, cause, release: log.release })
      }
      log.bytesRead = end
    }
    return errors
  }
}

/** Whether a node is right to report this, given what was done to the battle's rules and to other nodes. */
export function isExpected(
  { battle: id, cause, release }: NodeError,
  battles: readonly BattleRecord[],
  injected: readonly { kind: string }[],
) {
  const battle = battles.find((one) => one.id === id)
  // A node that is frozen or cut off in mid-transaction keeps its players' rows for seconds.
  if (cause === 'locked') return injected.some(({ kind }) => /^(freeze|usurp|partition)/.test(kind))
  if (cause === 'loop') return battle?.looped
  if (cause === 'other state') return battle?.releasesMet.length > 0
  // Changed rules also fail on a battle that was over before they came.
  return cause === 'other answers' && (release === 'changed' || battle?.releasesMet.includes('changed'))
}
