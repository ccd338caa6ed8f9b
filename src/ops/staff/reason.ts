import { LasthitError } from '../../protocol/errors.js'
import { MAX_REASON_CHARS } from '../../protocol/roles.js'

/** The header's reason, or else the body's own. Blank text is none. */
export function reasonIn(header: string | undefined, body?: unknown): string | null {
  const own = (body as { reason?: unknown } | null | undefined)?.reason
  return decode(header ?? '').trim() || (typeof own === 'string' && own.trim()) || null
}

function decode(header: string): string {
  try {
    const reason = decodeURIComponent(header)
    if (/^[ -~]*$/.test(header) && reason.length <= MAX_REASON_CHARS) return reason
  } catch {
    // A broken escape gets the same answer.
  }
  throw new LasthitError(
    'bad_request',
    `Lasthit-Reason must be percent-encoded UTF-8, of at most ${MAX_REASON_CHARS} characters.`,
  )
}
