import { readFileSync, statSync } from 'node:fs'
import { STUDIO_RULES } from './cast.js'
import type { BattleRecord } from './checker/record.js'
import { type ChaosNode, RELEASES, type Release } from './node.js'

export interface NodeError {
  line: string
  msg: string
  battle?: string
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
        errors.push({ line, msg, battle, release: log.release })
      }
      log.bytesRead = end
    }
    return errors
  }
}

/** Whether a node is right to report this, given what was done to the battle's rules. */
export function isExpected({ msg, battle: id, release }: NodeError, battles: readonly BattleRecord[]) {
  const battle = battles.find((one) => one.id === id)
  if (battle?.request.rules !== STUDIO_RULES) return false
  if (msg === 'the rules threw') return battle.looped
  return msg === 'battle parked' && (battle.looped || battle.metChangedRules || release === 'changed')
}
