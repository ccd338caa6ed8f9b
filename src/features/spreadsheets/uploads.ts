import { LasthitError } from '../../protocol/errors.js'
import { type InTurn, takingTurns } from '../../runtime/turns.js'
import { describeFault, type Fault } from './fault.js'
import type { SourceFile } from './grid.js'
import { MAX_FAULTS_SHOWN, type Upload } from './upload-schemas.js'

const MAX_UNPACKED_MIB = 4

export function uploadTurns(): InTurn {
  return takingTurns('uploads', { atOnce: 1, waiting: 4 })
}

export function sourceOf({ name, base64 }: Upload, encoding?: string): SourceFile {
  return { name, bytes: Buffer.from(base64, 'base64'), encoding, maxUnpackedMib: MAX_UNPACKED_MIB }
}

export function listFaults(faults: readonly Fault[]): { faults: Fault[]; faultCount: number } {
  return { faults: faults.slice(0, MAX_FAULTS_SHOWN), faultCount: faults.length }
}

export function faultyUpload(
  code: string,
  [first = { message: '' }, ...rest]: readonly Fault[],
): LasthitError {
  return new LasthitError(
    code,
    `Nothing was done. Faults: ${rest.length + 1}, such as ${describeFault(first)}`,
  )
}

export function checkPreviewed(digest: string, previewed: string): void {
  if (digest !== previewed)
    throw new LasthitError(
      'not_previewed',
      'Nothing was done. This is not what was previewed; preview it again.',
    )
}
