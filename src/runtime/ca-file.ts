import { X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { LasthitError } from '../protocol/errors.js'
import { variableOf } from './settings.js'

/** Node takes any bytes for a list of authorities, and would later blame the store's certificate. */
export function readCaFile(setting: string, path: string): string {
  try {
    const pem = readFileSync(path, 'utf8')
    new X509Certificate(pem)
    return pem
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw new LasthitError(
      'bad_settings',
      `${variableOf(setting)}: must name a file of PEM certificates (${code})`,
    )
  }
}
