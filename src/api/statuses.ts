import type { ContentfulStatusCode } from 'hono/utils/http-status'

const STATUSES: Readonly<Record<string, ContentfulStatusCode>> = {
  unauthorized: 401,
  forbidden: 403,
  too_large: 413,
  unknown_rules: 400,
  rate_limited: 429,
  unavailable: 503,
  rules_unavailable: 503,
  format_unknown: 503,
  store_denied: 503,
  shard_mismatch: 503,
  not_migrated: 503,
  not_durable: 503,
  draining: 503,
}

/** Any other code is a refusal of a well-formed request by the state of things, which is a conflict. */
export function statusOf(code: string): ContentfulStatusCode {
  return STATUSES[code] ?? (code.startsWith('bad_') ? 400 : code.endsWith('not_found') ? 404 : 409)
}
