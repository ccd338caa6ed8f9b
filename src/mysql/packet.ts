import { sql } from 'kysely'
import { escape as escapeValue } from 'mysql2'
import type { Shard } from './shard.js'

/** Escaped and in UTF-8 this fits in 1 MiB, the smallest `max_allowed_packet` that a shard may have. */
const ALWAYS_FITS_CHARS = 256 * 1024
const STATEMENT_BYTES = 4096

/** Throws unless a statement can carry `text`. The server would hang up on it, which looks like an outage. */
export async function checkFitsPacket(shard: Shard, text: string, what: string): Promise<void> {
  if (text.length <= ALWAYS_FITS_CHARS) return
  const { rows } = await shard.use((db) =>
    sql<{ most: number }>`SELECT @@max_allowed_packet AS most`.execute(db),
  )
  const bytes = Buffer.byteLength(escapeValue(text)) + STATEMENT_BYTES
  if (bytes > Number(rows[0]?.most))
    throw new Error(
      `${what} of ${bytes} bytes is not saved: it is over the max_allowed_packet of ${shard.name}`,
    )
}
