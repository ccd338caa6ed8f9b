// Settings as hosts, secret files and orchestrators supply them. No message here repeats a value.

import { readFileSync } from 'node:fs'

export type Environment = Readonly<Record<string, string | undefined>>

/** Read by the commands and the examples, and not by a node. */
const OTHER_VARIABLES = ['LASTHIT_CONFIG', 'LASTHIT_URL']
/** Kubernetes makes these for each Service whose name begins with `lasthit`. */
const SERVICE_LINK = /^\w+(_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP|SCTP)|_PORT=(tcp|udp|sctp):\/\/)/

const isServiceLink = (variable: string, value = ''): boolean => SERVICE_LINK.test(`${variable}=${value}`)

/** The text of a variable, or of the file that its `_FILE` names. Undefined if it is blank. It throws what is wrong. */
export function readVariable(variable: string, environment: Environment): string | undefined {
  const [value, path] = [environment[variable], environment[`${variable}_FILE`]]
  if (value && path) throw new Error(`is set, and so is ${variable}_FILE; keep one`)
  const text = path ? readSecretFile(variable, path) : value
  if (!text?.trim() || isServiceLink(variable, text)) return undefined
  if (/^(["']).*\1$/s.test(text.trim()))
    throw new Error('is in quotes, which an env file of Docker’s keeps as part of the value')
  if (/\$[({][A-Z][A-Z0-9_]{2,}[)}]/.test(text))
    throw new Error('names another variable, which was not filled in')
  // The backend signs with the same bytes, whatever they are.
  return variable === 'LASTHIT_TOKEN_SECRET' ? text : text.trim()
}

function readSecretFile(variable: string, path: string): string {
  let text: string
  try {
    text = readFileSync(path, 'utf8').trim()
  } catch (error) {
    throw new Error(`${variable}_FILE can’t be read (${(error as NodeJS.ErrnoException).code})`)
  }
  if (!text) throw new Error(`${variable}_FILE names an empty file`)
  return text
}

/** The `LASTHIT_` variables that are set and mean nothing. */
export function strayVariables(known: readonly string[], environment: Environment): string[] {
  const meant = new Set([...known, ...known.map((variable) => `${variable}_FILE`), ...OTHER_VARIABLES])
  return Object.entries(environment)
    .filter(
      ([variable, value]) => variable.startsWith('LASTHIT_') && value && !isServiceLink(variable, value),
    )
    .map(([variable]) => variable)
    .filter((variable) => !meant.has(variable))
}

/** Whether `stray` is a slip or two away from `variable`. A short name may be any word, so it allows fewer. */
export function isMisspelling(stray: string, variable: string): boolean {
  const slips = Math.min(2, Math.floor((variable.length - 'LASTHIT_'.length) / 5))
  const typed = stray.replace('_SSL', '_TLS')
  const lacksSuffix = [`${typed}_FILE`, `${typed}_MS`].includes(variable)
  return lacksSuffix || [variable, `${variable}_FILE`].some((name) => isWithin(slips, typed, name))
}

function isWithin(edits: number, a: string, b: string): boolean {
  if (a === b) return true
  if (a[0] === b[0]) return isWithin(edits, a.slice(1), b.slice(1))
  const fewer = (left: string, right: string): boolean => isWithin(edits - 1, left, right)
  return edits > 0 && (fewer(a.slice(1), b) || fewer(a, b.slice(1)) || fewer(a.slice(1), b.slice(1)))
}
