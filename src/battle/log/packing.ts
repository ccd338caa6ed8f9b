import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import type { SegmentRow } from '../../engine/stored-log.js'

// In a compacted log, the last row of a run of segments holds the whole run and the others are empty. Every key
// stays taken, and a reader that starts anywhere comes to the run's text by reading on.

const GZIP_IN_BASE64 = 'H4sI'

export async function pack(run: readonly SegmentRow[]): Promise<string> {
  return (await promisify(gzip)(JSON.stringify(run.map((row) => row.body)))).toString('base64')
}

/** The segments that a stored row holds: itself, none, or the run that ends with it. */
export async function unpack(row: SegmentRow): Promise<SegmentRow[]> {
  if (row.body === '') return []
  if (!row.body.startsWith(GZIP_IN_BASE64)) return [row]
  const bodies: string[] = JSON.parse((await promisify(gunzip)(Buffer.from(row.body, 'base64'))).toString())
  return bodies.map((body, index) => ({ position: row.position - bodies.length + 1 + index, body }))
}
