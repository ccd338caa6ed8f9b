import { X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { LasthitError } from '../protocol/errors.js'
import { variableOf } from './settings.js'

/** Node takes any bytes for a list of authorities, and would later blame the store's certificate. */
export function readCaFile(setting: string, pathOrPem: string): string {
  try {
    // Some hosts offer no files, and give the certificate itself, with its line breaks escaped or not.
    const isPem = pathOrPem.startsWith('-----BEGIN')
    const pem = isPem ? pathOrPem.replaceAll('\\n', '\n') : readFileSync(pathOrPem, 'utf8')
    new X509Certificate(pem)
    return pem
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw new LasthitError(
      'bad_settings',
      `${variableOf(setting)}: must be PEM certificates, or name a file of them (${code})`,
    )
  }
}
