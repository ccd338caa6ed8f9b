import { LasthitError } from '../protocol/errors.js'
import { builtInRules } from '../rules/built-in.js'
import type { Rules } from '../rules/rules.js'
import type { Definition } from './definition.js'

const SCHEMAS = ['config', 'action'] as const
const HOOKS = ['setup', 'act', 'view', 'outcome'] as const

/** The modes that a node can run: the built-in ones and the studio's, in any number of versions. */
export class RuleBook {
  /** Newest version first. */
  readonly all: readonly Rules[]

  constructor(own: readonly Rules[] = []) {
    const all = [...new Set([...builtInRules, ...own])]
    for (const [index, rules] of all.entries()) {
      const { name, version } = rules ?? {}
      if (typeof name !== 'string' || !Number.isInteger(version) || version < 1) {
        throw new LasthitError('bad_settings', 'rules: each needs a name, a version from 1 up, and hooks')
      }
      // A missing `outcome` would otherwise show only when the first battle has been played to its end.
      const missing = [
        ...SCHEMAS.filter((key) => typeof rules[key]?.safeParse !== 'function').map((key) => `${key} schema`),
        ...HOOKS.filter((key) => typeof rules[key] !== 'function').map((key) => `${key} hook`),
      ]
      if (missing.length > 0) {
        throw new LasthitError('bad_settings', `rules: ${name} ${version} has no ${missing.join(', no ')}`)
      }
      if (all.findIndex((other) => other.name === name && other.version === version) < index) {
        throw new LasthitError('bad_settings', `rules: two modes are called ${name}, version ${version}`)
      }
    }
    this.all = all.sort((a, b) => b.version - a.version)
  }

  /** The rules that a new battle asks for; the newest if it names no version. */
  choose(name: string, version?: number): Rules {
    const found = this.find(name, version)
    if (found) return found
    const known = this.all.map((rules) => `${rules.name} ${rules.version}`).sort()
    const asked = version === undefined ? name : `${name} ${version}`
    throw new LasthitError('unknown_rules', `rules: this node has no ${asked}. It has ${known.join(', ')}.`)
  }

  /** The very rules that a battle was created with. */
  pinnedBy({ rules, version }: Pick<Definition, 'rules' | 'version'>): Rules {
    const found = this.find(rules, version)
    if (found) return found
    throw new LasthitError('rules_unavailable', `This node does not have ${rules}, version ${version}.`)
  }

  find(name: string, version?: number): Rules | undefined {
    return this.all.find((rules) => rules.name === name && (version ?? rules.version) === rules.version)
  }
}
